// Time zones, for the engine.
//
// The engine's own zone database can differ from the server's, so it is never used. The offsets in
// force between a value's bounds are looked up in the server and written into the expression.
#pragma once

#include "model/time_grid.h"
#include "translate/value.h"

namespace tarn::translate {

class Zone {
 public:
  // The session's.
  Zone() = default;

  // As AT TIME ZONE reads a name.
  [[nodiscard]] static Zone named(const std::string& name);

  // These two take finite values with known bounds.

  // The microseconds that local time is ahead of UTC at a timestamptz.
  [[nodiscard]] ir::Expr offset_at_instant(const Value& instant) const;

  // The same at a local timestamp, with PostgreSQL's choice for skipped and repeated times.
  [[nodiscard]] ir::Expr offset_at_local_time(const Value& local) const;

 private:
  [[nodiscard]] std::vector<ZonePeriod> periods_within(Bounds days) const;

  pg_tz* rules_ = session_timezone;  // null for a fixed offset
  int fixed_seconds_ = 0;
};

}  // namespace tarn::translate
