// lakets.time_bucket in the engine, on the same grid as in the server.
#pragma once

#include "translate/allow_list.h"

namespace tarn::translate {

// `constant_of` gives nothing for an argument that reads a row.
[[nodiscard]] Value time_bucket(
    Context& context, const List* arguments, const Value& time,
    const std::function<std::optional<NullableDatum>(Node*)>& constant_of);

// Of the width, the value and the offset.
[[nodiscard]] Value integer_bucket(const Call& call);

}  // namespace tarn::translate
