// The scalar functions for series of readings.
#include "pg/call.h"

namespace tarn::timeseries {
namespace {

using pg::Call;

bool is_null(const Call& call, int index) { return call.info()->args[index].isnull; }
double number(const Call& call, int index) { return DatumGetFloat8(call.datum(index)); }

double seconds_between(const Call& call, int earlier, int later) {
  const TimestampTz from = DatumGetTimestampTz(call.datum(earlier));
  const TimestampTz to = DatumGetTimestampTz(call.datum(later));
  if (TIMESTAMP_NOT_FINITE(from) || TIMESTAMP_NOT_FINITE(to)) {
    return to == from ? 0 : std::copysign(HUGE_VAL, to > from ? 1 : -1);
  }
  return static_cast<double>(static_cast<__int128>(to) - from) / USECS_PER_SEC;
}

// A counter that falls has started again from zero.
double rise(const Call& call, bool handles_resets) {
  const double value = number(call, 0);
  return handles_resets && value < number(call, 1) ? value : value - number(call, 1);
}

Datum locf(const Call& call) {
  if (!is_null(call, 0)) return call.datum(0);
  return is_null(call, 1) ? call.null() : call.datum(1);
}

Datum interpolate(const Call& call) {
  if (!is_null(call, 0)) return call.datum(0);
  for (int index = 1; index < call.info()->nargs; ++index) {
    if (is_null(call, index)) return call.null();
  }
  const double span = seconds_between(call, 3, 5);
  if (span == 0) return call.datum(1);
  return Float8GetDatum(number(call, 1) + ((number(call, 2) - number(call, 1)) *
                                           (seconds_between(call, 3, 4) / span)));
}

Datum delta(const Call& call) { return Float8GetDatum(rise(call, call.flag(2))); }

Datum rate(const Call& call) {
  const double seconds = seconds_between(call, 3, 2);
  return seconds == 0 ? call.null() : Float8GetDatum(rise(call, call.flag(4)) / seconds);
}

Datum histogram(const Call& call) {
  const double value = number(call, 0);
  const double low = number(call, 1);
  const double high = number(call, 2);
  const int bins = DatumGetInt32(call.datum(3));
  if (!std::isfinite(low) || !std::isfinite(high) || low >= high || bins < 1) {
    pg::fail_argument("a histogram needs finite bounds with min below max, and at least one bin");
  }
  if (value <= low) return Int32GetDatum(0);
  // Multiplying first keeps a value on an edge in its own bin; the wider type cannot overflow.
  const long double bin =
      (static_cast<long double>(value) - low) * bins / (static_cast<long double>(high) - low);
  return Int32GetDatum(bin < bins ? static_cast<int>(bin) : bins - 1);
}

}  // namespace

TARN_SQL_FUNCTION(locf)
TARN_SQL_FUNCTION(interpolate)
TARN_SQL_FUNCTION(delta)
TARN_SQL_FUNCTION(rate)
TARN_SQL_FUNCTION(histogram)

}  // namespace tarn::timeseries
