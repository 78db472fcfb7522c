// The boundaries of time buckets. Times are microseconds since 2000, as the server counts them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace tarn {

// The points origin + k × width on a clock, where the width is fixed or a number of months.
struct TimeGrid {
  int64_t width = 0;
  int64_t shift = 0;  // of every point; for a fixed width it includes the origin
  int32_t months = 0;
  int32_t origin_month = 0;  // since January 2000

  // The greatest point that is not after the time. Nothing on overflow.
  [[nodiscard]] std::optional<int64_t> floor(int64_t clock) const;
};

// A stretch in which a time zone has one offset.
struct ZonePeriod {
  int64_t start;  // not used of the first
  int64_t offset;
};

// The last boundary at or before the instant, with the grid on the zone's clock. A point that the
// clock skips gives the instant of the jump. One that it shows twice gives two boundaries if the
// width is under a day, and else the first.
[[nodiscard]] std::optional<int64_t> floor_in_zone(const TimeGrid& grid,
                                                   std::span<const ZonePeriod> zone,
                                                   int64_t instant);

// Months since January 2000, and back to the first moment of one.
[[nodiscard]] int64_t month_of(int64_t clock);
[[nodiscard]] std::optional<int64_t> start_of_month(int64_t month);

}  // namespace tarn
