// A file or a pack of rows, as one snapshot sees it.
#pragma once

#include "convert/row_pack.h"
#include "model/data_file.h"
#include "model/id_set.h"

namespace tarn {

struct Piece {
  RowIds ids;  // fewer than a file has rows, if a savepoint took back the last
  // An ItemPointerData locates an inlined batch in the catalog.
  std::variant<std::shared_ptr<const DataFile>, std::shared_ptr<const RowPack>, ItemPointerData>
      rows;
  std::shared_ptr<const IdSet>
      hidden;  // often shared by the table's pieces; null if it has none of these

  [[nodiscard]] const DataFile* file() const {
    const auto* found = std::get_if<std::shared_ptr<const DataFile>>(&rows);
    return found != nullptr ? found->get() : nullptr;
  }

  [[nodiscard]] int64_t hidden_rows() const { return hidden ? hidden->count_in(ids) : 0; }
  [[nodiscard]] IdSet visible_ids() const {
    IdSet visible;
    visible.add(ids);
    if (hidden) visible.remove(*hidden);
    return visible;
  }
  [[nodiscard]] bool hides(RowId id) const { return hidden && hidden->contains(id); }
  [[nodiscard]] bool shows_whole_file() const { return !hidden && ids.size() == file()->rows(); }
};

}  // namespace tarn
