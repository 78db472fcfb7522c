// The session's time zone, for the engine.
//
// The engine's own zone database can differ from the server's, so it is never used. The offsets in
// force between a value's bounds are looked up in the server and written into the expression.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// Both take finite values with known bounds.

// The microseconds that local time is ahead of UTC at a timestamptz.
[[nodiscard]] ir::Expr offset_at_instant(const Value& instant);

// The same at a local timestamp, with PostgreSQL's choice for skipped and repeated times.
[[nodiscard]] ir::Expr offset_at_local_time(const Value& local);

}  // namespace tarn::translate
