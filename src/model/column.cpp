#include "model/column.h"

#include <bit>

namespace tarn {

static_assert(std::endian::native == std::endian::little, "append_integer keeps the low bytes");

Column::Column(Type type)
    : type_(type),
      width_(type.width()),
      elements_(type.is_list ? std::make_unique<Column>(type.element()) : nullptr) {}

Column::Column(Type type, std::vector<uint8_t> valid, std::string data)
    : type_(type), width_(type.width()), valid_(std::move(valid)), data_(std::move(data)) {}

Scalar Column::scalar(size_t row) const {
  if (type_.is_string()) return std::string(string(row));
  if (type_.is(Kind::Float32)) return double{load<float>(data(), row)};
  if (type_.is(Kind::Float64)) return load<double>(data(), row);
  return load_integer(data(), row, width_);
}

void Column::append_rows(const Column& other, std::span<const uint32_t> rows) {
  if (width_ == 0) {
    for (const uint32_t row : rows)
      other.is_null(row) ? append_null() : append_string(other.string(row));
    return;
  }
  const size_t first = size();
  resize(first + rows.size());
  // With a constant width, copying a value is no call.
  const auto copy = [&]<typename Value>(Value /*tag*/) {
    const std::span<const uint8_t> has_value(other.valid_);
    const char* values = other.data();
    uint8_t* valid = valid_.data() + first;
    char* data = data_.data() + (first * sizeof(Value));
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t row = rows[i];
      if (row >= has_value.size()) continue;
      valid[i] = has_value[row];
      store(data, i, load<Value>(values, row));
    }
  };
  if (width_ == 1) copy(uint8_t{});
  if (width_ == 2) copy(uint16_t{});
  if (width_ == 4) copy(uint32_t{});
  if (width_ == 8) copy(uint64_t{});
  if (width_ == 16) copy(UInt128{});
}

void Column::append_range(const Column& other, size_t first, size_t count) {
  if (count == 0) return;
  valid_.append_range(std::span(other.valid_).subspan(first, count));
  if (width_ > 0) {
    data_.append(other.data_, first * width_, count * width_);
    return;
  }
  const size_t start = other.start(first);
  for (const size_t end : std::span(other.ends_).subspan(first, count))
    ends_.push_back(data_.size() + end - start);
  data_.append(other.data_, start, other.end(first + count - 1) - start);
}

void Column::resize(size_t rows) {
  if (width_ > 0) {
    data_.resize(rows * width_);
  } else {
    ends_.resize(rows, ends_.empty() ? 0 : ends_.back());
    if (elements_) {
      elements_->resize(start(rows));
    } else {
      data_.resize(start(rows));
    }
  }
  valid_.resize(rows);
}

void Column::reserve(size_t rows) {
  valid_.reserve(rows);
  data_.reserve(rows * width_);
  if (width_ == 0) ends_.reserve(rows);
}

void Column::reserve_like(const Column& other) {
  valid_.reserve(other.valid_.size());
  ends_.reserve(other.ends_.size());
  data_.reserve(other.data_.size() + (width_ > 0 ? 0 : other.data_.size() / 16));
  if (elements_) elements_->reserve_like(*other.elements_);
}

}  // namespace tarn
