// lakets.time_bucket in the engine, on the same grid as in the server.
#pragma once

#include "translate/context.h"
#include "translate/value.h"

namespace tarn::translate {

// `constant_of` gives nothing for an argument that reads a row.
[[nodiscard]] Value time_bucket(
    Context& context, const List* arguments, const Value& time,
    const std::function<std::optional<NullableDatum>(Node*)>& constant_of);

}  // namespace tarn::translate
