// The functions for tables and columns, on a compute node. Its remote tables follow what it
// changes, as the views of create_view do elsewhere.
#pragma once

#include "metastore/call.h"

namespace tarn::metastore {

void create_view_on_node(const Call& call);
void add_table_from_node(const Call& call);
// rename_table, and the functions for columns.
void alter_from_node(const Call& call);
void remove_table_from_node(const Call& call);

}  // namespace tarn::metastore
