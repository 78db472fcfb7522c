// date, timestamp and timestamptz.
//
// The engine computes only on years 1 to 9999, where it agrees with PostgreSQL. Infinities, years
// BC and the far future make it fail.
#pragma once

#include "translate/time_zone.h"

namespace tarn::translate {

inline constexpr Bounds kOrdinaryDays{-719'160, 3'000'000};  // years 1 to past 9999, in every zone

// Any of the three types as a timestamp, on the zone's clock.
[[nodiscard]] Value to_local(Context& context, const Value& value, const Zone& zone = {});

// Brings values of the three types to one, for comparing.
void unify_instants(Context& context, std::span<Value> values);

}  // namespace tarn::translate
