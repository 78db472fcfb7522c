#include "pg/system_catalogs.h"

extern "C" {
#include <catalog/pg_depend.h>
#include <catalog/pg_policy.h>
#include <catalog/pg_rewrite.h>
}

#include "pg/relation.h"

namespace tarn::pg {

void scan_catalog(Oid catalog, Oid index, std::initializer_list<std::pair<AttrNumber, Oid>> values,
                  const std::function<void(HeapTuple, TupleDesc)>& visit) {
  const OpenRelation relation(catalog, AccessShareLock);
  std::vector<ScanKeyData> keys;
  for (const auto& [column, oid] : values) {
    call(ScanKeyInit, &keys.emplace_back(), column, BTEqualStrategyNumber, F_OIDEQ,
         ObjectIdGetDatum(oid));
  }
  SysScanDesc scan = call(systable_beginscan, relation.get(), index, index != InvalidOid, nullptr,
                          static_cast<int>(keys.size()), keys.data());
  while (HeapTuple tuple = call(systable_getnext, scan)) visit(tuple, relation->rd_att);
  call(systable_endscan, scan);
}

std::vector<Oid> relations_where(AttrNumber column, Oid value) {
  std::vector<Oid> relations;
  scan_catalog(RelationRelationId, InvalidOid, {{column, value}}, [&](HeapTuple tuple, TupleDesc) {
    relations.push_back(static_cast<Form_pg_class>(GETSTRUCT(tuple))->oid);
  });
  std::ranges::sort(relations);
  return relations;
}

std::set<Object> dependents_of(Object object) {
  std::set<Object> dependents;
  scan_catalog(DependRelationId, DependReferenceIndexId,
               {{Anum_pg_depend_refclassid, object.catalog}, {Anum_pg_depend_refobjid, object.id}},
               [&](HeapTuple tuple, TupleDesc) {
                 const auto* dependency = static_cast<Form_pg_depend>(GETSTRUCT(tuple));
                 dependents.insert({dependency->classid, dependency->objid});
               });
  return dependents;
}

Oid relation_of(Object rule_or_policy) {
  const bool is_rule = rule_or_policy.catalog == RewriteRelationId;
  const OpenRelation catalog(rule_or_policy.catalog, AccessShareLock);
  const AttrNumber id_column = call(get_object_attnum_oid, rule_or_policy.catalog);
  HeapTuple tuple = call(get_catalog_object_by_oid, catalog.get(), id_column, rule_or_policy.id);
  if (tuple == nullptr) return InvalidOid;
  return is_rule ? static_cast<Form_pg_rewrite>(GETSTRUCT(tuple))->ev_class
                 : static_cast<Form_pg_policy>(GETSTRUCT(tuple))->polrelid;
}

}  // namespace tarn::pg
