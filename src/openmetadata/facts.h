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

// Calls `add` with the fact for each column.
void for_columns_read(const RTEPermissionInfo& use, auto add) {
  const Bitmapset* columns = use.selectedCols;
  for (int word = 0; columns != nullptr && word < columns->nwords; ++word) {
    for (bitmapword bits = columns->words[word]; bits != 0; bits &= bits - 1) {
      const int column = (word * BITS_PER_BITMAPWORD) + std::countr_zero(bits) +
                         FirstLowInvalidHeapAttributeNumber;
      if (column >= 0) add(Fact{use.relid, Fact::Kind::Reads, static_cast<AttrNumber>(column)});
    }
  }
}

// These four raise errors as the server's own functions do.

// Temporary relations are not.
[[nodiscard]] bool is_tracked(Oid relation);
// The form in which a fact travels.
[[nodiscard]] PlanInvalItem* pack(Fact fact);
// What planning would lose, packed.
[[nodiscard]] List* find_before_planning(Query* query);
void attach_facts(PlannedStmt* plan, const List* packed);

// None for a plan that reads only system catalogs. They last until the next call.
[[nodiscard]] std::span<const Fact> facts_of(const PlannedStmt* plan);

}  // namespace tarn::openmetadata
