// The views that create_view makes, which follow their table through the metastore's changes.
#pragma once

#include "pg/server.h"

namespace tarn::metastore {

void rename_views(Oid table, const std::string& new_name);
void rename_view_columns(Oid table, const std::string& column, const std::string& new_name);
void extend_views(Oid table);

// A view cannot lose a column or have one change its type, so it is dropped and made again.
void without_views(Oid table, const std::function<void()>& change);

}  // namespace tarn::metastore
