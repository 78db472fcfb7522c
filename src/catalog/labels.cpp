#include "catalog/labels.h"

extern "C" {
#include <catalog/pg_database.h>
#include <catalog/pg_rewrite.h>
#include <catalog/pg_seclabel.h>
#include <commands/seclabel.h>
#include <rewrite/rewriteHandler.h>
}

#include "convert/codec.h"
#include "pg/json.h"
#include "pg/relation.h"
#include "pg/system_catalogs.h"

namespace tarn::catalog {
namespace {

constexpr const char* kStorageKey = "storage";
constexpr const char* kRemoteKey = "remote";
constexpr const char* kPartitionKey = "partition_key";
constexpr const char* kSortKey = "sort_key";

void set_label(const ObjectAddress& object, const char* key, const std::string& value) {
  pg::call(SetSecurityLabel, &object, kLabelProvider, pg::format_json({{key, value}}).c_str());
}

const pg::JsonObject::value_type kEmptyIndexes{"indexes", "empty"};

void set_table_label(Oid table, const Placement& placement) {
  pg::JsonObject members{{kStorageKey, placement.storage}};
  if (!placement.remote_id.empty()) members = {{kRemoteKey, placement.remote_id}};
  if (placement.has_empty_indexes) members.push_back(kEmptyIndexes);
  const ObjectAddress object{RelationRelationId, table, 0};
  pg::call(SetSecurityLabel, &object, kLabelProvider, pg::format_json(members).c_str());
}

[[noreturn]] void fail_label() {
  throw Error(sqlstate::kInvalidParameterValue, "invalid security label for tarn",
              R"(A table takes {"storage": NAME}, and a column {"partition_key": INDEX}, )"
              R"({"sort_key": INDEX} or both.)");
}

const std::string& only_value(const pg::JsonObject& members, const char* key) {
  if (members.size() != 1 || members[0].first != key || members[0].second.empty()) fail_label();
  return members[0].second;
}

bool has_label(const ObjectAddress& object) {
  return pg::call(GetSecurityLabel, &object, kLabelProvider) != nullptr;
}

// By attribute number, 0 for the table's own.
std::map<int, std::string> labels_of(Oid table) {
  std::map<int, std::string> labels;
  pg::scan_catalog(
      SecLabelRelationId, SecLabelObjectIndexId,
      {{Anum_pg_seclabel_objoid, table}, {Anum_pg_seclabel_classoid, RelationRelationId}},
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

}  // namespace

Placement parse_table_label(const char* label) {
  if (label == nullptr) return {};
  pg::JsonObject members = pg::parse_json(label).value_or(pg::JsonObject{});
  const bool has_empty_indexes = std::erase(members, kEmptyIndexes) > 0;
  if (!members.empty() && members[0].first == kRemoteKey)
    return {.remote_id = only_value(members, kRemoteKey)};
  return {only_value(members, kStorageKey), {}, has_empty_indexes};
}

ColumnLabel parse_column_label(const char* label) {
  if (label == nullptr) return {};
  ColumnLabel parsed;
  for (const auto& [key, index] : pg::parse_json(label).value_or(pg::JsonObject{})) {
    std::optional<int>& place = key == kSortKey ? parsed.sort_key : parsed.partition_key;
    if ((key != kSortKey && key != kPartitionKey) || place || index.empty() || index.size() > 4 ||
        index.find_first_not_of("0123456789") != std::string::npos) {
      fail_label();
    }
    place = std::stoi(index);
  }
  if (!parsed.partition_key && !parsed.sort_key) fail_label();
  return parsed;
}

bool has_empty_indexes(Oid table) {
  const ObjectAddress object{RelationRelationId, table, 0};
  return parse_table_label(pg::call(GetSecurityLabel, &object, kLabelProvider)).has_empty_indexes;
}

bool is_always_filled(Relation index) {
  return index->rd_index->indisunique || index->rd_index->indisexclusion;
}

bool is_kept_empty(Relation index) {
  return !is_always_filled(index) && has_empty_indexes(index->rd_index->indrelid);
}

Placement placement_of(Oid table) {
  Placement placement;
  std::set<std::pair<int, int>> keys;
  std::set<std::pair<int, int>> sort_key;
  for (const auto& [column, label] : labels_of(table)) {
    if (column == 0) {
      placement = parse_table_label(label.c_str());
      continue;
    }
    const ColumnLabel places = parse_column_label(label.c_str());
    if (places.partition_key) keys.emplace(*places.partition_key, column);
    if (places.sort_key) sort_key.emplace(*places.sort_key, column);
  }
  placement.partition_keys.assign_range(keys | std::views::values);
  placement.sort_key.assign_range(sort_key | std::views::values);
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
  if (placement.storage != kDefaultStorage || placement.has_empty_indexes ||
      !placement.remote_id.empty())
    set_table_label(table, placement);
  std::map<int, pg::JsonObject> labels;
  const auto add = [&](const char* key, std::span<const int> columns) {
    for (int index = 0; const int column : columns) {
      labels[column].emplace_back(key, std::to_string(index++));
    }
  };
  add(kPartitionKey, placement.partition_keys);
  add(kSortKey, placement.sort_key);
  for (const auto& [column, members] : labels) {
    const ObjectAddress object{RelationRelationId, table, column};
    pg::call(SetSecurityLabel, &object, kLabelProvider, pg::format_json(members).c_str());
  }
  pg::call(CommandCounterIncrement);
}

void set_storage(Oid table, const std::string& storage) { set_table_label(table, {storage}); }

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
  for (const pg::Object dependent : pg::dependents_of({RelationRelationId, table})) {
    if (dependent.catalog == RewriteRelationId) views.insert(pg::relation_of(dependent));
  }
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
