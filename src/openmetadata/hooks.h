// What schema openmetadata adds to the server.
#pragma once

namespace tarn::openmetadata {

void define_settings();

// They note what DDL touches, and record its versions before the commit.
void install_ddl_hooks();

// They count statements in shared memory. The first must see every query, and before it is split.
void install_query_hooks();
void install_usage_hooks();

}  // namespace tarn::openmetadata
