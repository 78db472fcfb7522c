// Proxy tables: the empty tables in schema metastore that stand for catalog objects in GRANT.
#pragma once

#include "pg/server.h"

namespace tarn::catalog {

enum class ProxyKind : char { Storage = 's', Schema = 'h', Table = 't', Folder = 'f' };

// A proxy's table, under a provisional name.
[[nodiscard]] Oid create_proxy_table();
// Gives it its name and returns its id. Needs the commit lock. The table may be gone again.
int64_t register_proxy(ProxyKind kind, const std::string& object_name, Oid table);
// Both in one.
int64_t create_proxy(ProxyKind kind, const std::string& object_name);

// These wait for the proxy's readers, so they are best called before taking the commit lock.
void drop_proxy_table(Oid table);
void drop_proxy(int64_t proxy_id);
void drop_all_proxies();

// Also one that has its provisional name.
[[nodiscard]] bool is_proxy_table(Oid relation);

struct Proxy {
  ProxyKind kind;
  int64_t id;
};
// Nothing for a relation that is no registered proxy.
[[nodiscard]] std::optional<Proxy> find_proxy(Oid relation);

}  // namespace tarn::catalog
