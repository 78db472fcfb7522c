// Rows that came out of the engine.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "engine/handle.h"
#include "model/row_ids.h"

namespace tarn::engine {

// A view of one column, valid as long as its chunk.
class Vector {
 public:
  explicit Vector(duckdb_vector vector)
      : vector_(vector),
        data_(duckdb_vector_get_data(vector)),
        validity_(duckdb_vector_get_validity(vector)) {}

  [[nodiscard]] bool is_null(size_t row) const {
    return validity_ != nullptr && ((validity_[row / 64] >> (row % 64)) & 1U) == 0;
  }
  [[nodiscard]] const void* data() const { return data_; }

  template <typename T>
  [[nodiscard]] T at(size_t row) const {
    return load<T>(data_, row);
  }

  [[nodiscard]] std::string_view string(size_t row) const {
    const auto& value = static_cast<const duckdb_string_t*>(data_)[row].value;
    const bool inlined = value.inlined.length <= sizeof value.inlined.inlined;
    return {inlined ? value.inlined.inlined : value.pointer.ptr, value.inlined.length};
  }

  // Where the list or map of `row` lies in elements().
  [[nodiscard]] Run list(size_t row) const {
    const auto entry = at<duckdb_list_entry>(row);
    return {static_cast<int64_t>(entry.offset), static_cast<int64_t>(entry.length)};
  }
  [[nodiscard]] Vector elements() const { return Vector(duckdb_list_vector_get_child(vector_)); }
  [[nodiscard]] Vector member(size_t index) const {
    return Vector(duckdb_struct_vector_get_child(vector_, index));
  }

 private:
  duckdb_vector vector_;
  const void* data_;
  const uint64_t* validity_;
};

class Chunk {
 public:
  Chunk() = default;
  explicit Chunk(duckdb_data_chunk chunk)
      : chunk_(chunk), rows_(duckdb_data_chunk_get_size(chunk)) {
    for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(chunk); ++i) {
      columns_.emplace_back(duckdb_data_chunk_get_vector(chunk, i));
    }
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] const Vector& operator[](size_t column) const { return columns_[column]; }

 private:
  Handle<duckdb_data_chunk, duckdb_destroy_data_chunk> chunk_;
  size_t rows_ = 0;
  std::vector<Vector> columns_;
};

}  // namespace tarn::engine
