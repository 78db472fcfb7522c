// Turns a JSON patch of an entity into calls of the SQL API.
#pragma once

#include "common/json.h"
#include "db/connection.h"
#include "serve/entities.h"

namespace tarn::cli::serve {

// The optional fields of the entity that a patch applies to.
inline constexpr const char* kPatchedFields = "owner,tags,tableConstraints";

// Throws a 400 if the patch changes anything but descriptions, display names, tags and the owner.
void patch_table(const Request& request, db::Connection& db, const Table& table, const Json& patch);

}  // namespace tarn::cli::serve
