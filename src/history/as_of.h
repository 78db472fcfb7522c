// Keeps tarn.as_of, which any role can set, from bringing back a right that was taken away.
//
// The checks are made as a scan starts, since the setting can change after planning.
#pragma once

#include "pg/moment.h"
#include "pg/server.h"

namespace tarn::history {

// The setting. Throws if the past of this table could pass for the present in a SECURITY DEFINER
// function, in another table's policy or in a security barrier.
[[nodiscard]] std::optional<Moment> as_of_for(Relation table);

}  // namespace tarn::history
