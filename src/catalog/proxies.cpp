#include "catalog/proxies.h"

extern "C" {
#include <catalog/dependency.h>
#include <catalog/heap.h>
#include <catalog/pg_am.h>
#include <catalog/pg_extension.h>
#include <catalog/pg_namespace.h>
#include <commands/extension.h>
#include <commands/tablecmds.h>
}

#include "catalog/catalog_table.h"
#include "pg/uuid.h"

namespace tarn::catalog {
namespace {

constexpr int kNameCharacters = 22;

Oid proxy_schema() { return pg::call(get_namespace_oid, "metastore", false); }

std::string proxy_name(ProxyKind kind, const std::string& object_name, int64_t number) {
  const std::string suffix = fmt("_{:05}", number);
  const char* name = object_name.c_str();
  const int bytes = pg::call([&] {
    const int whole = pg_mbcharcliplen(name, static_cast<int>(object_name.size()), kNameCharacters);
    return pg_mbcliplen(name, whole, NAMEDATALEN - 3 - static_cast<int>(suffix.size()));
  });
  return fmt("{}_{}{}", std::to_underlying(kind), object_name.substr(0, bytes), suffix);
}

Oid owner_of_schema(Oid schema) {
  HeapTuple tuple = SearchSysCache1(NAMESPACEOID, ObjectIdGetDatum(schema));
  const Oid owner = static_cast<Form_pg_namespace>(GETSTRUCT(tuple))->nspowner;
  ReleaseSysCache(tuple);
  return owner;
}

// As a member of the extension the proxy is never dumped, and cannot be dropped by itself.
Oid create_member_table(const char* name, Oid schema) {
  const Oid extension = get_extension_oid("tarn", false);
  const ObjectAddress owner{ExtensionRelationId, extension, 0};
  const Oid relation = heap_create_with_catalog(
      name, schema, InvalidOid, InvalidOid, InvalidOid, InvalidOid, owner_of_schema(schema),
      HEAP_TABLE_AM_OID, CreateTemplateTupleDesc(0), NIL, RELKIND_RELATION,
      RELPERSISTENCE_PERMANENT, false, false, ONCOMMIT_NOOP, 0, false, false, true, InvalidOid,
      nullptr);
  const ObjectAddress proxy{RelationRelationId, relation, 0};
  if (!creating_extension) recordDependencyOn(&proxy, &owner, DEPENDENCY_EXTENSION);
  CommandCounterIncrement();
  return relation;
}

// Returns the proxy's id and name.
std::pair<int64_t, std::string> add_row(ProxyKind kind, const std::string& object_name) {
  CatalogTable proxies("pga_proxy_table");
  const int64_t prefix = static_cast<unsigned char>(kind);
  const auto last = proxies.last({"pga_proxy_table_pkey"});
  const auto last_of_kind = proxies.last({"pga_proxy_table_number", {prefix}});
  const int64_t id = last ? last->number("proxy_table_id") + 1 : 1;
  const int64_t number = last_of_kind ? last_of_kind->number("number") + 1 : 1;
  const std::string name = proxy_name(kind, object_name, number);
  proxies.insert({{"proxy_table_id", id},
                  {"proxy_table_name", name},
                  {"prefix_code", prefix},
                  {"number", number}});
  return {id, name};
}

}  // namespace

Oid create_proxy_table() {
  return pg::call(create_member_table, ("new_" + pg::new_uuid()).c_str(), proxy_schema());
}

int64_t register_proxy(ProxyKind kind, const std::string& object_name, Oid table) {
  const auto [id, name] = add_row(kind, object_name);
  if (pg::call(get_rel_name, table) != nullptr) {
    pg::call(RenameRelationInternal, table, name.c_str(), true, false);
    pg::call(CommandCounterIncrement);
  }
  return id;
}

int64_t create_proxy(ProxyKind kind, const std::string& object_name) {
  const auto [id, name] = add_row(kind, object_name);
  pg::call(create_member_table, name.c_str(), proxy_schema());
  return id;
}

bool is_proxy_table(Oid relation) {
  return pg::call(get_rel_namespace, relation) == proxy_schema() &&
         pg::call(get_rel_relkind, relation) == RELKIND_RELATION &&
         pg::call(getExtensionOfObject, RelationRelationId, relation) != InvalidOid;
}

std::optional<Proxy> find_proxy(Oid relation) {
  if (!is_proxy_table(relation)) return std::nullopt;
  const std::string name = pg::call(get_rel_name, relation);
  const int64_t number = strtoll(name.substr(name.rfind('_') + 1).c_str(), nullptr, 10);
  const CatalogTable proxies("pga_proxy_table");
  const auto row = proxies.last({"pga_proxy_table_number", {int64_t{name[0]}, number}});
  if (!row || row->text("proxy_table_name") != name) return std::nullopt;
  return Proxy{static_cast<ProxyKind>(name[0]), row->number("proxy_table_id")};
}

void drop_proxy(int64_t proxy_id) {
  const CatalogTable proxies("pga_proxy_table");
  const std::string name =
      proxies.one({"pga_proxy_table_pkey", {proxy_id}}).text("proxy_table_name");
  drop_proxy_table(pg::call(get_relname_relid, name.c_str(), proxy_schema()));
}

void drop_all_proxies() {
  const CatalogTable proxies("pga_proxy_table");
  for (const Row& row : proxies.all({"pga_proxy_table_pkey"}))
    drop_proxy(row.number("proxy_table_id"));
}

void drop_proxy_table(Oid table) {
  const ObjectAddress proxy{RelationRelationId, table, 0};
  if (proxy.objectId == InvalidOid) return;
  pg::call([&] {
    // The types of the first proxies are members too, and would take the extension with them.
    const Oid row_type = get_rel_type_id(table);
    for (const auto& [catalog, member] : {std::pair<Oid, Oid>{RelationRelationId, table},
                                          {TypeRelationId, row_type},
                                          {TypeRelationId, get_array_type(row_type)}}) {
      deleteDependencyRecordsForClass(catalog, member, ExtensionRelationId, DEPENDENCY_EXTENSION);
    }
    CommandCounterIncrement();
    performDeletion(&proxy, DROP_CASCADE, PERFORM_DELETION_INTERNAL | PERFORM_DELETION_QUIETLY);
  });
}

}  // namespace tarn::catalog
