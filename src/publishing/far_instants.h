// Trino fails on a timestamptz beyond about the year 73,000, and so on the infinities as files hold
// them. In copies, those are the farthest instants that it reads.
#pragma once

#include "model/data_file.h"
#include "pg/server.h"

namespace tarn::publishing {

[[nodiscard]] bool may_have_far_instants(const FileColumn& column);

// Of a timestamptz or an array of them. Nothing if it has a finite instant that is too far.
[[nodiscard]] std::optional<Datum> without_far_instants(Datum value, Type type);

}  // namespace tarn::publishing
