// Index entries for rows that get new ids just before their transaction commits.
//
// The entries for the old ids have passed all checks, and keep other writers waiting until the
// commit. After it they are as those of an aborted insert, and VACUUM removes them.
#pragma once

#include "model/row_ids.h"
#include "pg/relation.h"

namespace tarn {

class IndexEntries {
 public:
  explicit IndexEntries(Relation table);
  ~IndexEntries();
  IndexEntries(const IndexEntries&) = delete;
  IndexEntries& operator=(const IndexEntries&) = delete;

  // Not with an exclusion constraint, whose check could miss both entries of a row. Nor if an
  // index calls a user's code, which could do anything in the middle of the commit.
  [[nodiscard]] bool can_be_added() const;

  // `row` starts with the table's columns.
  void add(RowId id, const TupleTableSlot* row);

 private:
  Relation table_;
  EState* executor_;
  ResultRelInfo* target_ = nullptr;
  pg::VirtualSlot slot_;
};

}  // namespace tarn
