#include "model/column_stats.h"

#include <algorithm>
#include <cmath>

namespace tarn {
namespace {

constexpr size_t kLongestBound = 256;
constexpr size_t kLongestLoneValue = 8192;

template <typename T>
struct Range {
  bool empty = true;
  T min{};
  T max{};

  void add(const T& value) {
    if (empty || value < min) min = value;
    if (empty || max < value) max = value;
    empty = false;
  }
};

template <typename Visit>
void for_each_value(const Batch& batch, size_t index, Visit visit) {
  for (const Block& block : batch.blocks()) {
    const Column& column = block.values[index];
    for (size_t row = 0; row < block.rows; ++row) {
      if (!column.is_null(row)) visit(column, row);
    }
  }
}

// Does not cut a UTF-8 character in two.
std::string lower_bound_of(std::string_view value) {
  size_t length = std::min(value.size(), kLongestBound);
  const auto continues = [&] { return (static_cast<uint8_t>(value[length]) & 0xC0U) == 0x80; };
  while (length > 0 && length < value.size() && continues()) --length;
  return std::string(value.substr(0, length));
}

std::optional<std::string> upper_bound_of(std::string_view value) {
  std::string bound(value.substr(0, kLongestBound));
  if (bound.size() == value.size()) return bound;
  // Only raising an ASCII character is sure to leave valid text.
  while (!bound.empty() && static_cast<uint8_t>(bound.back()) >= 0x7F) bound.pop_back();
  if (bound.empty()) return std::nullopt;
  ++bound.back();
  return bound;
}

void measure_strings(const Batch& batch, size_t index, ColumnStats& stats) {
  Range<std::string_view> range;
  for_each_value(batch, index, [&](const Column& in, size_t row) { range.add(in.string(row)); });
  if (range.empty) return;
  // A file of a Hive partition must be told from the others, however long its key.
  if (range.min == range.max && range.min.size() <= kLongestLoneValue) {
    stats.min = stats.max = std::string(range.min);
    return;
  }
  stats.min = lower_bound_of(range.min);
  stats.max = upper_bound_of(range.max);
}

void measure_digits(const Batch& batch, size_t index, ColumnStats& stats) {
  Range<int> scales;
  int before_point = 0;
  for_each_value(batch, index, [&](const Column& in, size_t row) {
    std::string_view text = in.string(row);
    if (text.starts_with('-')) text.remove_prefix(1);
    if (text.starts_with('N') || text.starts_with('I')) {
      stats.has_nan = true;
      return;
    }
    const size_t point = std::min(text.find('.'), text.size());
    if (!text.starts_with('0')) before_point = std::max(before_point, static_cast<int>(point));
    scales.add(point == text.size() ? 0 : static_cast<int>(text.size() - point - 1));
  });
  if (!scales.empty) stats.digits = Digits{before_point, scales.min, scales.max};
}

template <typename Float>
void measure_floats(const Batch& batch, size_t index, ColumnStats& stats) {
  Range<double> range;
  for_each_value(batch, index, [&](const Column& in, size_t row) {
    const auto value = load<Float>(in.data(), row);
    if (std::isnan(value)) {
      stats.has_nan = true;
      return;
    }
    if (value == 0 && std::signbit(value)) stats.has_negative_zero = true;
    range.add(value);
  });
  if (range.empty) return;
  stats.min = range.min;
  stats.max = range.max;
}

void measure_integers(const Batch& batch, size_t index, ColumnStats& stats) {
  const size_t width = batch.columns()[index].type.width();
  Range<Int128> range;
  for_each_value(batch, index, [&](const Column& in, size_t row) {
    range.add(load_integer(in.data(), row, width));
  });
  if (range.empty) return;
  stats.min = range.min;
  stats.max = range.max;
}

void measure_elements(const Batch& batch, size_t index, ColumnStats& stats) {
  const Type type = batch.columns()[index].type.element();
  if (!type.is_float()) return;
  for (const Block& block : batch.blocks()) {
    const Column& elements = block.values[index].elements();
    for (size_t row = 0; row < elements.size(); ++row) {
      const double value = std::get<double>(elements.scalar(row));
      if (value == 0 && std::signbit(value)) stats.has_negative_zero = true;
    }
  }
}

void measure_values(const Batch& batch, size_t index, ColumnStats& stats) {
  const Type type = batch.columns()[index].type;
  if (type.is_list) {
    measure_elements(batch, index, stats);
  } else if (type.is(Kind::Text) || type.is(Kind::Blob)) {
    measure_strings(batch, index, stats);
  } else if (type.is(Kind::NumericText)) {
    measure_digits(batch, index, stats);
  } else if (type.is(Kind::Float32)) {
    measure_floats<float>(batch, index, stats);
  } else if (type.is(Kind::Float64)) {
    measure_floats<double>(batch, index, stats);
  } else if (!type.is(Kind::Json) && !type.is(Kind::Interval)) {
    measure_integers(batch, index, stats);
  }
}

}  // namespace

void ColumnStats::merge(const ColumnStats& other) {
  if (!has_values()) {
    min = other.min;
    max = other.max;
  } else if (other.has_values()) {
    min = min && other.min ? std::min(min, other.min) : std::nullopt;
    max = max && other.max ? std::max(max, other.max) : std::nullopt;
  }
  if (digits && other.digits) {
    digits = Digits{std::max(digits->before_point, other.digits->before_point),
                    std::min(digits->min_scale, other.digits->min_scale),
                    std::max(digits->max_scale, other.digits->max_scale)};
  } else if (other.digits) {
    digits = other.digits;
  }
  rows += other.rows;
  nulls += other.nulls;
  has_nan |= other.has_nan;
  has_negative_zero |= other.has_negative_zero;
  has_irregular |= other.has_irregular;
}

ColumnStats measure(const Batch& batch, size_t column) {
  ColumnStats stats{.rows = static_cast<int64_t>(batch.rows())};
  for (const Block& block : batch.blocks()) {
    for (size_t row = 0; row < block.rows; ++row) {
      if (!block.exact[column].is_null(row)) {
        stats.has_irregular = true;
      } else if (block.values[column].is_null(row)) {
        ++stats.nulls;
      }
    }
  }
  measure_values(batch, column, stats);
  if (stats.has_irregular && batch.columns()[column].type.is(Kind::Decimal)) {
    stats.has_nan = true;  // the one irregular value of a numeric(p,s)
  } else if (stats.has_irregular) {
    stats.min = stats.max = std::nullopt;
  }
  return stats;
}

}  // namespace tarn
