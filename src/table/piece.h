// A file or a pack of rows, as one snapshot sees it.
#pragma once

#include "convert/row_pack.h"
#include "model/data_file.h"

namespace tarn {

struct Piece {
  RowIds ids;
  std::vector<Run> visible;  // positions, ascending and never empty
  // An ItemPointerData locates an inlined batch in the catalog.
  std::variant<std::shared_ptr<const DataFile>, std::shared_ptr<const RowPack>, ItemPointerData>
      rows;

  [[nodiscard]] const DataFile* file() const {
    const auto* found = std::get_if<std::shared_ptr<const DataFile>>(&rows);
    return found != nullptr ? found->get() : nullptr;
  }

  [[nodiscard]] int64_t visible_rows() const {
    return std::ranges::fold_left(visible | std::views::transform(&Run::count), 0, std::plus{});
  }

  [[nodiscard]] bool is_whole_file() const {
    return file() != nullptr && visible.front().count == file()->rows();
  }
};

}  // namespace tarn
