// The boundaries of time buckets. Times are microseconds since 2000, as the server counts them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/row_ids.h"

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

// The last that starts by the instant, or the first.
[[nodiscard]] std::span<const ZonePeriod>::iterator period_at(std::span<const ZonePeriod> zone,
                                                              int64_t instant);

// A zone as a constant of a query.
[[nodiscard]] std::string periods_to_bytes(std::span<const ZonePeriod> zone);
[[nodiscard]] std::vector<ZonePeriod> periods_from_bytes(std::string_view bytes);

// The last boundary at or before the instant, with the grid on the zone's clock. A point that the
// clock skips gives the instant of the jump. One that it shows twice gives two boundaries if the
// width is under a day, and else the first.
[[nodiscard]] std::optional<int64_t> floor_in_zone(const TimeGrid& grid,
                                                   std::span<const ZonePeriod> zone,
                                                   int64_t instant);

// floor_in_zone() for many times, in whose count the grid's own times start at `epoch`.
class Buckets {
 public:
  Buckets(TimeGrid grid, int64_t epoch, std::vector<ZonePeriod> zone = {{}})
      : grid_(grid), epoch_(epoch), zone_(std::move(zone)) {}

  // A grid and its zone as a constant of a query.
  [[nodiscard]] static std::string to_bytes(const TimeGrid& grid, std::span<const ZonePeriod> zone);
  [[nodiscard]] static Buckets from_bytes(std::string_view bytes, int64_t epoch);

  // False on overflow. Times mostly come in order, and then share the bucket of the one before.
  [[nodiscard]] bool go_to(int64_t time) { return known_.contains(time) || find(time); }
  [[nodiscard]] int64_t start() const { return known_.first; }

 private:
  bool find(int64_t time);

  TimeGrid grid_;
  int64_t epoch_;
  std::vector<ZonePeriod> zone_;
  Run known_;
};

// Months since January 2000, and back to the first moment of one.
[[nodiscard]] int64_t month_of(int64_t clock);
[[nodiscard]] std::optional<int64_t> start_of_month(int64_t month);

}  // namespace tarn
