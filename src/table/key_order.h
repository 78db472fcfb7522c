// Rows in the order of their table's Hive keys and sort key.
//
// Ids rise with the position in a file. So only rows that get new ids can be sorted; those that
// keep theirs can still be dealt to files by ranges of the key.
#pragma once

#include "catalog/labels.h"
#include "table/piece.h"

namespace tarn {

// Rows with equal keys come by id. Each is valid until the next.
void scan_in_key_order(Relation relation, std::vector<Piece> pieces,
                       const std::function<void(const TupleTableSlot*)>& visit);

// Whether that is the order of their ids.
[[nodiscard]] bool is_in_key_order(Relation relation, std::vector<Piece> pieces);

struct KeyRanges {
  std::vector<RowIds> files;
  // In their place, the first file whose ids would fall into too many runs. Every reader of the
  // catalog pays for those.
  std::optional<RowIds> scattered;
};

// The ids of files with ranges of the key that do not overlap.
[[nodiscard]] KeyRanges split_by_key(Relation relation, std::vector<Piece> pieces,
                                     int64_t rows_per_file, const std::function<void()>& tick);

}  // namespace tarn
