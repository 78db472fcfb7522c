// Hides deleted rows from the engine as it reads files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/handle.h"

namespace tarn::engine {

class RowMask {
 public:
  // For each file of one read_parquet, whether each position is hidden. Positions past the end of
  // a file's vector are visible.
  using Hidden = std::vector<std::vector<bool>>;

  explicit RowMask(Hidden hidden);
  ~RowMask();
  RowMask(const RowMask&) = delete;
  RowMask& operator=(const RowMask&) = delete;

  // A condition that holds for the visible rows.
  [[nodiscard]] std::string sql() const;

 private:
  int64_t id_;
};

void register_row_mask(duckdb_connection connection);

}  // namespace tarn::engine
