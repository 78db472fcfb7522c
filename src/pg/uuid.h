#pragma once

#include "pg/guard.h"

#include "base/bytes.h"
#include "base/decimal.h"

namespace tarn::pg {

[[nodiscard]] inline std::string new_uuid() {
  const Datum uuid = call([] { return OidFunctionCall0(F_GEN_RANDOM_UUID); });
  return format_uuid({DatumGetPointer(uuid), sizeof(Int128)});
}

}  // namespace tarn::pg
