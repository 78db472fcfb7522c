#include "publishing/far_instants.h"

#include "convert/codec.h"
#include "iceberg/bounds.h"
#include "pg/guard.h"

namespace tarn::publishing {
namespace {

// Since 1970. Trino has 52 bits for the milliseconds.
constexpr int64_t kFarthestMicros = ((int64_t{1} << 51U) - 1) * 1000;

bool bring_near(TimestampTz& instant) {
  if (!TIMESTAMP_NOT_FINITE(instant)) return instant < kFarthestMicros - kEpochShiftMicros;
  instant = (instant > 0 ? kFarthestMicros : -kFarthestMicros) - kEpochShiftMicros;
  return true;
}

}  // namespace

bool may_have_far_instants(const FileColumn& column) {
  // There are bounds only within the years 1 to 9999.
  return column.type.kind == Kind::TimestampTz && column.stats.has_values() &&
         !iceberg::bounds_of(column.stats, column.type);
}

std::optional<Datum> without_far_instants(Datum value, Type type) {
  if (!type.is_list) {
    TimestampTz instant = DatumGetTimestampTz(value);
    return bring_near(instant) ? std::optional(TimestampTzGetDatum(instant)) : std::nullopt;
  }
  ArrayType* array = pg::call([&] { return DatumGetArrayTypePCopy(value); });
  const std::span instants(reinterpret_cast<TimestampTz*>(ARR_DATA_PTR(array)),
                           (ARR_SIZE(array) - ARR_DATA_OFFSET(array)) / sizeof(TimestampTz));
  if (!std::ranges::all_of(instants, bring_near)) return std::nullopt;
  return PointerGetDatum(array);
}

}  // namespace tarn::publishing
