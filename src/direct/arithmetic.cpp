// The arithmetic that finishes aggregates.
#include "direct/kernels.h"

namespace tarn::direct {
namespace {

ColumnPtr mean(const Call& call) {
  const ColumnPtr sum = call.of_kind(0, Kind::Float64);
  const ColumnPtr count = cast(call[1], sum->type());
  return compute(sum->type(), valid_in_both(*sum, *count), [&](size_t row) {
    const auto divisor = load<double>(count->data(), row);
    if (divisor == 0) decline();
    return load<double>(sum->data(), row) / divisor;
  });
}

ColumnPtr without_negative_zero(const Call& call) {
  const ColumnPtr column = call.of_kind(0, Kind::Float64);
  return compute(column->type(), column->valid(),
                 [&](size_t row) { return load<double>(column->data(), row) + 0.0; });
}

}  // namespace

void add_arithmetic(Kernels& kernels) {
  kernels.insert({
      {"($0 / CAST($1 AS DOUBLE))", mean},
      {"add($0, 0)", without_negative_zero},
  });
}

}  // namespace tarn::direct
