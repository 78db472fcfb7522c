// On a compute node, the metastore's functions are called on the catalog server instead.
#pragma once

#include "catalog/catalog_server.h"
#include "metastore/call.h"
#include "node/description.h"

namespace tarn::metastore {

// With the same arguments and the same result.
Datum forward_change(const Call& call);
Datum forward_question(const Call& call);

// A change whose argument at `index` is another.
void forward_with(const Call& call, int index, const std::string& value);

void table_changes_from_node(const Call& call);
void cleanup_from_node(const Call& call);

// Throws if the catalog server has no such table.
[[nodiscard]] node::Description ask_for_description(const std::string& table_id);

}  // namespace tarn::metastore

// As TARN_SQL_FUNCTION, but a node runs `on_node` instead.
#define TARN_CATALOG_FUNCTION(name, on_node)                                           \
  extern "C" {                                                                         \
  PG_FUNCTION_INFO_V1(tarn_##name);                                                    \
  Datum tarn_##name(FunctionCallInfo fcinfo) {                                         \
    const pg::Call call(#name, fcinfo);                                                \
    return pg::entry(catalog::is_node) ? pg::run(on_node, call) : pg::run(name, call); \
  }                                                                                    \
  }
