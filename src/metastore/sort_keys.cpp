// Sets and shows the sort key of a table.
#include "catalog/labels.h"
#include "convert/codec.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "pg/relation.h"
#include "table/partition_sort.h"

namespace tarn::metastore {
namespace {

std::vector<std::string> key_names(const Call& call) {
  if (call.type(1) != TEXTARRAYOID) return parse_identifiers(call.text(1));
  const Datum array = call.datum(1);
  Datum* elements = nullptr;
  int count = 0;
  pg::call([&] {  // refuses a NULL
    deconstruct_array_builtin(DatumGetArrayTypeP(array), TEXTOID, &elements, nullptr, &count);
  });
  std::vector<std::string> names;
  for (const Datum element : std::span(elements, count)) names.emplace_back(payload_of(element));
  return names;
}

std::vector<int> find_sort_columns(Relation relation, std::span<const std::string> names) {
  std::vector<int> columns;
  for (const std::string& name : names) {
    const int column =
        name.size() < NAMEDATALEN ? pg::call(get_attnum, relation->rd_id, name.c_str()) : 0;
    if (column <= 0) {
      throw Error(
          sqlstate::kUndefinedColumn,
          fmt("column \"{}\" of table \"{}\" does not exist", name, pg::relation_name(relation)),
          {}, "Give the key as 'a, b' or as ARRAY['a', 'b'].");
    }
    if (std::ranges::contains(columns, column)) {
      throw Error(sqlstate::kDuplicateColumn, fmt("column \"{}\" is in the sort key twice", name));
    }
    require_sortable(*TupleDescAttr(relation->rd_att, column - 1));
    columns.push_back(column);
  }
  return columns;
}

void set_sort_key(const Call& call) {
  call.require_writable();
  const Oid table = find_any_table(call);
  const std::vector<std::string> names = key_names(call);
  require_owner(table);
  bool is_set = false;
  for_each_lake_table(table, [&](Relation relation) {
    require_owner(relation->rd_id);
    pg::call(LockRelationOid, relation->rd_id, ShareUpdateExclusiveLock);  // as SECURITY LABEL
    catalog::Placement placement = catalog::placement_of(relation->rd_id);
    placement.sort_key = find_sort_columns(relation, names);
    catalog::set_placement(relation->rd_id, placement);
    is_set = true;
  });
  if (is_set) return;
  throw Error(sqlstate::kWrongObjectType,
              fmt("no partition of {} is a lake table", pg::qualified_name(table)), {},
              "A sort key belongs to each partition. Set it once they exist.");
}

// Like a column's name, it is no secret.
Datum sort_key(const Call& call) {
  const Oid table = find_any_table(call);
  std::set<std::vector<std::string>> keys;
  for_each_lake_table(table, [&](Relation relation) {
    std::vector<std::string> names;
    for (const int column : catalog::placement_of(relation->rd_id).sort_key) {
      names.emplace_back(NameStr(TupleDescAttr(relation->rd_att, column - 1)->attname));
    }
    keys.insert(std::move(names));
  });
  if (keys.size() != 1) return call.null();
  std::vector<Datum> names{std::from_range, *keys.begin() | std::views::transform(text_datum)};
  return PointerGetDatum(
      pg::call(construct_array_builtin, names.data(), static_cast<int>(names.size()), TEXTOID));
}

}  // namespace

TARN_CATALOG_FUNCTION(set_sort_key, forward_change)
TARN_CATALOG_FUNCTION(sort_key, forward_question)

}  // namespace tarn::metastore
