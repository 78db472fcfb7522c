// Casts rows from one version of a table's columns to another, matching them by number.
#pragma once

#include "pg/memory.h"
#include "pg/relation.h"

namespace tarn {

class RowConverter {
 public:
  // A column that `from` lacks takes the value that it was added with. `is_utf8` says that the text
  // of the rows is, whatever the database's encoding.
  RowConverter(TupleDesc from, TupleDesc to, bool is_utf8 = false);

  // Valid until the next call.
  [[nodiscard]] const TupleTableSlot* convert(const TupleTableSlot* row);

 private:
  [[nodiscard]] Datum recode(Datum value, Oid type) const;

  TupleDesc from_;
  bool recodes_;
  std::vector<ExprState*> casts_;  // null where the type is the same
  ExprContext* context_;
  pg::VirtualSlot result_;
};

}  // namespace tarn
