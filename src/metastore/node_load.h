// add_files and copy_table on a compute node.
//
// The rows are loaded into a likeness of the table, which lives only during the call. Its files get
// their paths from the catalog server, which has each on a marker of its transaction before the
// file exists. So its cleanup spares them while that transaction runs, and once it has ended, they
// can no longer be registered.
#pragma once

#include "metastore/call.h"

namespace tarn::metastore {

// Returns whether it has loaded a row.
using Loader = bool (*)(Relation table, const Call& call);

void load_from_node(const Call& call, Loader load);

}  // namespace tarn::metastore
