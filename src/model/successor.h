// What became of a row that was deleted or updated. An update gives the new version a new id.
#pragma once

#include <cstdint>

#include "model/row_ids.h"

namespace tarn {

// `code` is what the catalog stores.
struct Successor {
  int64_t code = -1;

  bool operator==(const Successor&) const = default;

  [[nodiscard]] static Successor none() { return {}; }
  [[nodiscard]] static Successor in_another_partition() { return {-2}; }
  [[nodiscard]] static Successor row(RowId id, bool has_new_key) {
    return {(2 * id) + (has_new_key ? 1 : 0)};
  }

  [[nodiscard]] bool is_row() const { return code >= 0; }
  [[nodiscard]] RowId id() const { return code / 2; }
  [[nodiscard]] bool keeps_key() const { return is_row() && code % 2 == 0; }

  // Of a row `rows` further on in a run of rows that were changed alike.
  [[nodiscard]] Successor after(int64_t rows) const {
    return is_row() ? Successor{code + (2 * rows)} : *this;
  }
};

}  // namespace tarn
