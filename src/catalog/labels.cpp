#include "catalog/labels.h"

extern "C" {
#include <catalog/pg_database.h>
#include <catalog/pg_depend.h>
#include <catalog/pg_rewrite.h>
#include <catalog/pg_seclabel.h>
#include <commands/seclabel.h>
#include <rewrite/rewriteHandler.h>
}

#include "convert/codec.h"
#include "pg/json.h"
#include "pg/relation.h"

namespace tarn::catalog {
namespace {

constexpr const char* kStorageKey = "storage";
constexpr const char* kPartitionKey = "partition_key";

void set_label(const ObjectAddress& object, const char* key, const std::string& value) {
  pg::call(SetSecurityLabel, &object, kLabelProvider, pg::format_json({{key, value}}).c_str());
}

bool has_label(const ObjectAddress& object) {
  return pg::call(GetSecurityLabel, &object, kLabelProvider) != nullptr;
}

// The rows of a system catalog whose first two index columns hold these OIDs.
void scan_catalog(Oid catalog, Oid index, std::array<std::pair<AttrNumber, Oid>, 2> values,
                  const std::function<void(HeapTuple, TupleDesc)>& visit) {
  const pg::OpenRelation relation(catalog, AccessShareLock);
  std::array<ScanKeyData, 2> keys{};
  for (size_t i = 0; const auto& [column, oid] : values) {
    pg::call(ScanKeyInit, &keys[i++], column, BTEqualStrategyNumber, F_OIDEQ,
             ObjectIdGetDatum(oid));
  }
  SysScanDesc scan =
      pg::call(systable_beginscan, relation.get(), index, true, nullptr, 2, keys.data());
  while (HeapTuple tuple = pg::call(systable_getnext, scan)) visit(tuple, relation->rd_att);
  pg::call(systable_endscan, scan);
}

// By attribute number, 0 for the table's own.
std::map<int, std::string> labels_of(Oid table) {
  std::map<int, std::string> labels;
  scan_catalog(
      SecLabelRelationId, SecLabelObjectIndexId,
      {{{Anum_pg_seclabel_objoid, table}, {Anum_pg_seclabel_classoid, RelationRelationId}}},
      [&](HeapTuple tuple, TupleDesc descriptor) {
        const auto field = [&](int number) {
          bool is_null = false;
          return pg::call(heap_getattr, tuple, number, descriptor, &is_null);
        };
        if (payload_of(field(Anum_pg_seclabel_provider)) != kLabelProvider) return;
        labels.emplace(DatumGetInt32(field(Anum_pg_seclabel_objsubid)),
                       payload_of(field(Anum_pg_seclabel_label)));
      });
  return labels;
}

// The relation that a rule belongs to.
Oid relation_of_rule(Oid rule) {
  const pg::OpenRelation rules(RewriteRelationId, AccessShareLock);
  HeapTuple tuple = pg::call(get_catalog_object_by_oid, rules.get(), Anum_pg_rewrite_oid, rule);
  return tuple != nullptr ? static_cast<Form_pg_rewrite>(GETSTRUCT(tuple))->ev_class : InvalidOid;
}

}  // namespace

std::string parse_label(const ObjectAddress& object, const char* label) {
  const char* key = object.objectSubId == 0 ? kStorageKey : kPartitionKey;
  const auto members = pg::parse_json(label);
  if (members && members->size() == 1 && members->front().first == key) {
    const std::string& value = members->front().second;
    const bool is_index = value.size() < 5 && value.find_first_not_of("0123456789") == value.npos;
    if (!value.empty() && (object.objectSubId == 0 || is_index)) return value;
  }
  throw Error(sqlstate::kInvalidParameterValue, "invalid security label for tarn",
              R"(A table takes {"storage": NAME}, and a column {"partition_key": INDEX}.)");
}

Placement placement_of(Oid table) {
  Placement placement;
  std::set<std::pair<int, int>> keys;
  for (const auto& [column, label] : labels_of(table)) {
    const std::string value = parse_label({RelationRelationId, table, column}, label.c_str());
    if (column == 0) {
      placement.storage = value;
    } else {
      keys.emplace(std::stoi(value), column);
    }
  }
  placement.partition_keys.assign_range(keys | std::views::values);
  return placement;
}

void forget_placement(Oid table) {
  for (const int column : labels_of(table) | std::views::keys) {
    const ObjectAddress object{RelationRelationId, table, column};
    pg::call(SetSecurityLabel, &object, kLabelProvider, nullptr);
    pg::call(CommandCounterIncrement);
  }
}

void set_placement(Oid table, const Placement& placement) {
  forget_placement(table);
  if (placement.storage != kDefaultStorage) set_storage(table, placement.storage);
  for (int index = 0; const int column : placement.partition_keys) {
    set_label({RelationRelationId, table, column}, kPartitionKey, std::to_string(index++));
  }
  pg::call(CommandCounterIncrement);
}

void set_storage(Oid table, const std::string& storage) {
  set_label({RelationRelationId, table, 0}, kStorageKey, storage);
}

Oid table_of_view(Oid view) {
  if (pg::call(get_rel_relkind, view) != RELKIND_VIEW || !has_label({RelationRelationId, view, 0}))
    return InvalidOid;
  const pg::OpenRelation relation(view, AccessShareLock);
  const List* entries = pg::call(get_view_query, relation.get())->rtable;
  const Oid table =
      list_length(entries) == 1 ? linitial_node(RangeTblEntry, entries)->relid : InvalidOid;
  return pg::is_lake_table(table) ? table : InvalidOid;
}

void mark_view(Oid view, bool is_marked) {
  const ObjectAddress object{RelationRelationId, view, 0};
  if (is_marked) {
    set_label(object, "view", "all columns");
  } else {
    pg::call(SetSecurityLabel, &object, kLabelProvider, nullptr);
  }
  pg::call(CommandCounterIncrement);
}

std::vector<Oid> views_of(Oid table) {
  std::set<Oid> views;
  scan_catalog(
      DependRelationId, DependReferenceIndexId,
      {{{Anum_pg_depend_refclassid, RelationRelationId}, {Anum_pg_depend_refobjid, table}}},
      [&](HeapTuple tuple, TupleDesc /*descriptor*/) {
        const auto* dependency = static_cast<Form_pg_depend>(GETSTRUCT(tuple));
        if (dependency->classid != RewriteRelationId) return;
        views.insert(relation_of_rule(dependency->objid));
      });
  std::erase_if(views, [&](Oid view) { return table_of_view(view) != table; });
  return {std::from_range, views};
}

bool uses_outside_storages(Oid database) { return has_label({DatabaseRelationId, database, 0}); }

void set_uses_outside_storages(bool does) {
  const ObjectAddress database{DatabaseRelationId, MyDatabaseId, 0};
  if (does == has_label(database)) return;
  if (does) {
    set_label(database, "storages", "outside");
  } else {
    pg::call(SetSecurityLabel, &database, kLabelProvider, nullptr);
  }
  pg::call(CommandCounterIncrement);
}

}  // namespace tarn::catalog
