// A point in the history of lake tables, as a user names it.
#pragma once

#include "pg/server.h"

namespace tarn {

struct Moment {
  enum class Kind : uint8_t { Snapshot, Time };

  Kind kind;
  int64_t value;  // an id or a TimestampTz
};

// Digits are a snapshot id, and anything else is read as a timestamptz.
[[nodiscard]] inline std::optional<Moment> parse_moment(char* text) {
  const bool is_id = strspn(text, "0123456789") == strlen(text);
  ErrorSaveContext errors{T_ErrorSaveContext};
  Datum value = 0;
  if (!DirectInputFunctionCallSafe(is_id ? int8in : timestamptz_in, text, InvalidOid, -1,
                                   reinterpret_cast<Node*>(&errors), &value)) {
    return std::nullopt;
  }
  return Moment{is_id ? Moment::Kind::Snapshot : Moment::Kind::Time, DatumGetInt64(value)};
}

}  // namespace tarn
