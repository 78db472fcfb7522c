// The operations of model/json_text.h. The engine's own JSON functions rewrite numbers and spaces.
//
//   tarn_jsonb_field(json, key), tarn_jsonb_element(json, index), tarn_jsonb_step(json, key)
//   tarn_jsonb_text(json), tarn_jsonb_type(json), tarn_jsonb_length(json)
//   tarn_jsonb_has(json, key), tarn_jsonb_contains(json, json)
#pragma once

#include "engine/handle.h"

namespace tarn::engine {

void register_jsonb_functions(duckdb_connection connection);

}  // namespace tarn::engine
