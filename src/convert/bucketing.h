// The arguments of lakets.time_bucket as a grid, for the function and for the engine alike.
#pragma once

#include "model/time_grid.h"
#include "pg/server.h"

namespace tarn {

struct Bucketing {
  TimeGrid grid;
  pg_tz* zone = nullptr;  // null for UTC

  // From all arguments of any form for dates and timestamps; the second's value is not read.
  // Nothing if one that is needed is NULL. Throws for those that are invalid.
  [[nodiscard]] static std::optional<Bucketing> of(std::span<const Oid> types,
                                                   const NullableDatum* arguments);

  // Enough of them for the buckets of the times from `first` to `last`.
  [[nodiscard]] std::vector<ZonePeriod> periods(TimestampTz first, TimestampTz last) const;

  // Of a finite time.
  [[nodiscard]] TimestampTz floor(TimestampTz time) const;
};

// The arguments of a call of time_bucket on a date or timestamp, in order and with their defaults.
// NIL for any other expression.
[[nodiscard]] List* bucket_arguments(const Node* expression);

}  // namespace tarn
