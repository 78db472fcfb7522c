// What a statement does with relations. Most of it is in every plan. The rest is found before
// planning, and travels in the plan.
#pragma once

#include "pg/server.h"

namespace tarn::openmetadata {

struct Fact {
  enum class Kind : int16 {
    Uses,   // through a view
    Names,  // with the caller's own privileges
    Reads,  // a column of a relation that it names; 0 for all
    Feeds,  // it names the relation and reads its rows
    Fills,  // by INSERT, MERGE or CREATE TABLE AS
    Joins,  // a column, with that of the next fact
    JoinedTo,
    Mentions,  // as Names, but the planner may have dropped it, so it is no use
  };

  Oid relation;
  Kind kind;
  AttrNumber column = 0;

  auto operator<=>(const Fact&) const = default;
};

// Temporary relations are not.
[[nodiscard]] bool is_tracked(Oid relation);
void append_columns_read(const RTEPermissionInfo& use, std::vector<Fact>& facts);

// What planning would lose.
[[nodiscard]] std::vector<Fact> find_before_planning(Query* query);
void attach_facts(PlannedStmt* plan, std::span<const Fact> facts);

// Appends nothing for a plan that reads only system catalogs.
void append_facts_of(const PlannedStmt* plan, std::vector<Fact>& facts);

}  // namespace tarn::openmetadata
