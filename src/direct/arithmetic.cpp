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

ColumnPtr add_counts(const Call& call) {
  const ColumnPtr a = call.of_kind(0, Kind::Int64);
  const ColumnPtr b = call.of_kind(1, Kind::Int64);
  return compute_integers(a->type(), valid_in_both(*a, *b), [&](size_t row) {
    return Int128{load<int64_t>(a->data(), row)} + load<int64_t>(b->data(), row);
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
      {"($0 + $1)", add_counts},
      {"add($0, 0)", without_negative_zero},
      {"greatest($0)", [](const Call& call) { return call[0]; }},
  });
}

}  // namespace tarn::direct
