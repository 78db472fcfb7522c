// Aggregates that choose among a group's values by an order: first, last, percentiles and the
// mode; and those that collect them in an order.
#pragma once

#include "translate/allow_list.h"

namespace tarn::translate {

// Empty for any other aggregate. A percentile's rule takes the fraction as its last argument.
[[nodiscard]] AggregateRule ordered_aggregate(const Aggref& call);

}  // namespace tarn::translate
