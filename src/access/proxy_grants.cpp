#include "access/proxy_grants.h"

#include "catalog/proxies.h"
#include "catalog/tables.h"
#include "pg/nodes.h"

namespace tarn::access {
namespace {

std::vector<std::pair<RangeVar*, Oid>> tables_in_metastore(const GrantStmt* statement) {
  std::vector<std::pair<RangeVar*, Oid>> found;
  if (statement->targtype != ACL_TARGET_OBJECT || statement->objtype != OBJECT_TABLE ||
      !catalog::is_installed()) {
    return found;
  }
  for (RangeVar* name : pg::items<RangeVar>(statement->objects)) {
    const Oid table = pg::call([&] { return RangeVarGetRelid(name, NoLock, true); });
    if (catalog::is_proxy_table(table)) found.emplace_back(name, table);
  }
  return found;
}

}  // namespace

void redirect_to_tables(GrantStmt* statement) {
  for (const auto& [name, relation] : tables_in_metastore(statement)) {
    const auto proxy = catalog::find_proxy(relation);
    if (!proxy || proxy->kind != catalog::ProxyKind::Table) continue;
    const Oid table = catalog::relation_with_proxy(proxy->id);
    if (!pg::is_lake_table(table)) continue;
    name->schemaname = pg::call(get_namespace_name, pg::call(get_rel_namespace, table));
    name->relname = pg::call(get_rel_name, table);
  }
}

void keep_out_of_dumps(const GrantStmt* statement) {
  for (const Oid proxy : tables_in_metastore(statement) | std::views::values) {
    pg::call(recordExtObjInitPriv, proxy, RelationRelationId);
  }
}

}  // namespace tarn::access
