// What a statement does with relations. It is found when the statement is planned, and travels in
// the plan, so that a cached plan is not looked at again.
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

// Before planning, which changes the query.
[[nodiscard]] std::vector<Fact> find_before_planning(Query* query);

// Attaches nothing to a plan without a permanent relation of a user's.
void attach_facts(PlannedStmt* plan, std::span<const Fact> earlier);
void append_facts_of(const PlannedStmt* plan, std::vector<Fact>& facts);

}  // namespace tarn::openmetadata
