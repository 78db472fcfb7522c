// Text under a locale's rules, which the server lends as functions that any thread may call.
//
//   tarn_map_text(text, mapping), tarn_map_bytes(text, mapping)   the result, as text or a BLOB
//   tarn_compare_text(a, b, order)                                below, at or above zero
//   tarn_min_text(text, order), tarn_max_text(text, order)        aggregates
//   tarn_may_lead(bytes, text, order, is_descending, count)
//       False only if `count` other rows sort before this one, by their bytes and then their text.
//       It sees one vector of rows at a time. No argument is NULL, and `order` is 0 without text.
//
// `mapping` and `order` are constants that lend() gave. Text that an order finds equal is ordered
// by its bytes, as under PostgreSQL's deterministic collations.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/handle.h"

namespace tarn::engine {

using TextOrder = std::function<int(std::string_view, std::string_view)>;
using TextMapping = std::function<void(std::string_view text, std::string& result)>;

// For the life of the process.
[[nodiscard]] int64_t lend(TextOrder order);
[[nodiscard]] int64_t lend(TextMapping mapping);

void register_text_functions(duckdb_connection connection);

}  // namespace tarn::engine
