// The values of one field for some rows, in Tarn's own memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/scalar.h"
#include "model/type.h"

namespace tarn {

// Rows at and past size() read as NULL, so a field that is rarely set costs nothing.
class Column {
 public:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  explicit Column(Type type);
  // Of a fixed width. `valid` has 1 for each value and 0 for each NULL.
  Column(Type type, std::vector<uint8_t> valid, std::string data);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] size_t size() const { return valid_.size(); }
  [[nodiscard]] size_t memory() const {
    const size_t own = valid_.size() + data_.size() + (ends_.size() * sizeof(size_t));
    return elements_ ? own + elements_->memory() : own;
  }

  [[nodiscard]] bool is_null(size_t row) const { return row >= size() || valid_[row] == 0; }
  [[nodiscard]] const std::vector<uint8_t>& valid() const { return valid_; }
  [[nodiscard]] const char* data() const { return data_.data(); }
  [[nodiscard]] Scalar scalar(size_t row) const;  // not of a list or an interval
  [[nodiscard]] std::string_view string(size_t row) const {
    return {data_.data() + start(row), end(row) - start(row)};
  }

  // Where a string lies in data(), or a list in elements().
  [[nodiscard]] size_t start(size_t row) const { return row == 0 ? 0 : ends_[row - 1]; }
  [[nodiscard]] size_t end(size_t row) const { return ends_[row]; }
  [[nodiscard]] Column& elements() { return *elements_; }
  [[nodiscard]] const Column& elements() const { return *elements_; }

  template <typename T>
  void append(const T& value) {
    data_.append(bytes_of(value));
    valid_.push_back(1);
  }
  void append_values(const char* values, size_t count) {  // of the type's fixed width
    data_.append(values, count * width_);
    valid_.resize(size() + count, 1);
  }
  void append_integer(Int128 value) {  // in the type's width
    data_.append(bytes_of(value).substr(0, width_));
    valid_.push_back(1);
  }
  void append_string(std::string_view value) {
    data_.append(value);
    ends_.push_back(data_.size());
    valid_.push_back(1);
  }
  void append_list() {  // of the elements appended since the last one
    ends_.push_back(elements_->size());
    valid_.push_back(1);
  }
  void append_null() { resize(size() + 1); }

  // From a column of the same type, which is no list. kNoRow gives NULL.
  void append_rows(const Column& other, std::span<const uint32_t> rows);
  void append_range(const Column& other, size_t first, size_t count);

  // Adds NULLs or drops rows, along with any half-appended value.
  void resize(size_t rows);

  void reserve(size_t rows);  // but not the bytes of strings
  void shrink_to_fit() { data_.shrink_to_fit(); }
  // Makes room for as much as `other` holds.
  void reserve_like(const Column& other);

 private:
  Type type_;
  size_t width_;
  std::vector<uint8_t> valid_;
  std::string data_;
  std::vector<size_t> ends_;
  std::unique_ptr<Column> elements_;
};

}  // namespace tarn
