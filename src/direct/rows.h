// Rows in memory, as whole columns.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/column.h"

namespace tarn::direct {

// The engine has to run the query, for its form or for a value that it meets.
struct Declined {};

[[noreturn]] inline void decline() { throw Declined{}; }

using ColumnPtr = std::shared_ptr<const Column>;
using Places = std::vector<uint32_t>;  // of rows

class Rows {
 public:
  // `make` is asked for a column when that is first needed.
  Rows(size_t count, std::function<ColumnPtr(int number)> make)
      : count_(count), make_(std::move(make)) {}

  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] const ColumnPtr& column(int number) const;

 private:
  size_t count_;
  std::function<ColumnPtr(int)> make_;
  mutable std::map<int, ColumnPtr> made_;
};

[[nodiscard]] Places all_places(size_t rows);
[[nodiscard]] ColumnPtr take(const Column& column, std::span<const uint32_t> places);

// Leaves the places at which a boolean column is true.
void keep_true(Places& places, const Column& condition);

// Orders floats as PostgreSQL does: NaN is the highest, and the two zeros are equal.
[[nodiscard]] inline int64_t float_key(double value) {
  if (std::isnan(value)) return INT64_MAX;
  const auto size = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -size : size;
}

// Calls `visit` with a function from a row to its integer: an int64_t, or an Int128 where needed.
template <typename Visit>
auto with_integers(const Column& column, Visit visit) {
  const auto reader = [data = column.data()]<typename Stored, typename Wide>(Stored, Wide) {
    return [data](size_t row) -> Wide { return load<Stored>(data, row); };
  };
  if (column.type().is_float() || column.type().is(Kind::Interval)) decline();
  switch (column.type().width()) {
    case 1:
      return visit(reader(bool{}, int64_t{}));
    case 2:
      return visit(reader(int16_t{}, int64_t{}));
    case 4:
      return visit(reader(int32_t{}, int64_t{}));
    case 8:
      return visit(reader(int64_t{}, int64_t{}));
    case 16:
      return visit(reader(Int128{}, Int128{}));
    default:
      decline();
  }
}

// The same for any type that has an order. The keys of rows compare as their values do.
template <typename Visit>
auto with_keys(const Column& column, Visit visit) {
  const Type type = column.type();
  const char* data = column.data();
  if (type.is(Kind::Text) || type.is(Kind::Blob))
    return visit([&column](size_t row) { return column.string(row); });
  if (type.is(Kind::Float32))
    return visit([data](size_t row) { return float_key(load<float>(data, row)); });
  if (type.is(Kind::Float64))
    return visit([data](size_t row) { return float_key(load<double>(data, row)); });
  return with_integers(column, visit);
}

// A column of a fixed width, whose values are of the type that `value_of` gives for a row. It is
// not asked where `valid` is 0.
template <typename ValueOf>
[[nodiscard, gnu::flatten]] ColumnPtr compute(Type type, std::vector<uint8_t> valid,
                                              ValueOf value_of) {
  using Value = decltype(value_of(size_t{0}));
  const std::span<const uint8_t> wanted(valid);
  std::string data(wanted.size() * sizeof(Value), '\0');
  char* values = data.data();
  for (size_t row = 0; row < wanted.size(); ++row) {
    if (wanted[row] != 0) store(values, row, value_of(row));
  }
  return std::make_shared<const Column>(type, std::move(valid), std::move(data));
}

// The same for integers of any width. Declines one that the type cannot hold.
[[nodiscard]] ColumnPtr compute_integers(Type type, std::vector<uint8_t> valid,
                                         const std::function<Int128(size_t)>& value_of);

// 1 where both have a value.
[[nodiscard]] std::vector<uint8_t> valid_in_both(const Column& a, const Column& b);

}  // namespace tarn::direct
