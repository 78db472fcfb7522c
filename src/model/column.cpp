#include "model/column.h"

#include <bit>

namespace tarn {

static_assert(std::endian::native == std::endian::little, "append_integer keeps the low bytes");

Column::Column(Type type)
    : type_(type),
      width_(type.width()),
      elements_(type.is_list ? std::make_unique<Column>(type.element()) : nullptr) {}

Scalar Column::scalar(size_t row) const {
  if (type_.is_string()) return std::string(string(row));
  if (type_.is(Kind::Float32)) return double{load<float>(data(), row)};
  if (type_.is(Kind::Float64)) return load<double>(data(), row);
  return load_integer(data(), row, width_);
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

void Column::reserve_like(const Column& other) {
  valid_.reserve(other.valid_.size());
  ends_.reserve(other.ends_.size());
  data_.reserve(other.data_.size() + (width_ > 0 ? 0 : other.data_.size() / 16));
  if (elements_) elements_->reserve_like(*other.elements_);
}

}  // namespace tarn
