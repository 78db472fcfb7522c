// Proxy tables: the empty tables in schema metastore that stand for catalog objects in GRANT.
#pragma once

#include "pg/server.h"

namespace tarn::catalog {

enum class ProxyKind : char { Storage = 's', Schema = 'h', Table = 't' };

// Returns the proxy's id. Needs the commit lock.
int64_t create_proxy(ProxyKind kind, const std::string& object_name);

// Waits for the proxy's readers, so it is best done before taking the commit lock.
void drop_proxy(int64_t proxy_id);

}  // namespace tarn::catalog
