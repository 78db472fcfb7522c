// Intervals, which the engine holds as a struct of months, days and microseconds.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// What PostgreSQL compares: microseconds, with months of 30 days.
[[nodiscard]] ir::Expr length_of_interval(const Value& interval);

}  // namespace tarn::translate
