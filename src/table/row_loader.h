// Adds rows to a table with the checks, index entries and triggers that COPY gives them.
#pragma once

#include "pg/relation.h"

extern "C" {
#include <commands/trigger.h>
}

namespace tarn {

class RowLoader {
 public:
  // Without triggers, foreign keys are the caller's to check.
  RowLoader(Relation relation, bool fires_triggers);

  // Whether a trigger or a generated column can make a row another than was given.
  [[nodiscard]] bool changes_rows() const;

  // Takes a row of the table's columns.
  void insert(const TupleTableSlot* row);
  // For one that the table already holds, under the slot's TID.
  void admit(const TupleTableSlot* row);

  // Not the destructor: after an error, the abort cleans up.
  void finish();

 private:
  void load(const TupleTableSlot* row, bool is_stored);

  Relation relation_;
  EState* executor_ = nullptr;
  ResultRelInfo* target_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  TransitionCaptureState* transitions_ = nullptr;
};

}  // namespace tarn
