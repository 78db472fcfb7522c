#include "catalog/layouts.h"

extern "C" {
#include <access/tupdesc_details.h>
#include <pgtime.h>
#include <utils/datum.h>
}

#include "base/bytes.h"
#include "pg/nodes.h"

namespace tarn::catalog {
namespace {

constexpr const char* kLayoutTable = "tarn_layout";
constexpr const char* kLayoutIndex = "tarn_layout_pkey";

// For each column: this, and a value as datumSerialize() writes it.
struct StoredColumn {
  Oid type;
  int32 typmod;
  int16 length;
  char alignment;
  char flags;
};
// The value is the one that the column was added with, or else its default. A statement that adds a
// column and rewrites leaves only the second.
enum Flag : char { kByValue = 1, kDropped = 2, kOnlyDefault = 4 };

NullableDatum constant_default(TupleDesc descriptor, const FormData_pg_attribute& form) {
  if (!form.atthasdef || form.attgenerated != '\0') return {.isnull = true};
  const Node* value = pg::call(TupleDescGetDefault, descriptor, form.attnum);
  if (IsA(value, CoerceToDomain)) value = pg::as<Node>(pg::as<CoerceToDomain>(value)->arg);
  if (!IsA(value, Const)) return {.isnull = true};
  return {pg::as<Const>(value)->constvalue, pg::as<Const>(value)->constisnull};
}

// Columns from `first_new` on were added by the statement.
TupleDesc deserialize(std::string bytes, size_t first_new) {
  std::vector<std::pair<StoredColumn, AttrMissing>> columns;
  for (char* next = bytes.data(); next < bytes.data() + bytes.size();) {
    const auto column = load<StoredColumn>(std::exchange(next, next + sizeof(StoredColumn)));
    bool is_null = true;
    const Datum value = pg::call(datumRestore, &next, &is_null);
    const bool counts = (column.flags & kOnlyDefault) == 0 || columns.size() >= first_new;
    columns.push_back({column, {!is_null && counts, value}});
  }
  return pg::call([&] {
    TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(columns.size()));
    descriptor->constr = static_cast<TupleConstr*>(palloc0(sizeof(TupleConstr)));
    descriptor->constr->missing =
        static_cast<AttrMissing*>(palloc(columns.size() * sizeof(AttrMissing)));
    for (int i = 0; const auto& [column, missing] : columns) {
      *TupleDescAttr(descriptor, i) = {.atttypid = column.type,
                                       .attlen = column.length,
                                       .attnum = static_cast<int16>(i + 1),
                                       .atttypmod = column.typmod,
                                       .attbyval = (column.flags & kByValue) != 0,
                                       .attalign = column.alignment,
                                       .attstorage = TYPSTORAGE_EXTENDED,
                                       .atthasmissing = missing.am_present,
                                       .attisdropped = (column.flags & kDropped) != 0};
      descriptor->constr->missing[i] = missing;
      populate_compact_attribute(descriptor, i++);
    }
    return descriptor;
  });
}

}  // namespace

std::string capture_layout(TupleDesc descriptor) {
  std::string bytes = pg_get_timezone_name(session_timezone);
  bytes += '\0';
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute& form = *TupleDescAttr(descriptor, i);
    const int flags = (form.attbyval ? kByValue : 0) + (form.attisdropped ? kDropped : 0) +
                      (form.atthasmissing ? 0 : kOnlyDefault);
    bytes += bytes_of(StoredColumn{form.atttypid, form.atttypmod, form.attlen, form.attalign,
                                   static_cast<char>(flags)});
    NullableDatum value = constant_default(descriptor, form);
    if (form.atthasmissing)
      value.value = pg::call(getmissingattr, descriptor, i + 1, &value.isnull);
    const size_t start = bytes.size();
    bytes.resize(start + pg::call(datumEstimateSpace, value.value, value.isnull, form.attbyval,
                                  form.attlen));
    char* place = &bytes[start];
    pg::call(datumSerialize, value.value, value.isnull, form.attbyval, form.attlen, &place);
  }
  return bytes;
}

void record_layouts(const SnapshotRun& run, int64_t table_id,
                    std::span<const std::string> captured) {
  CatalogTable layouts(kLayoutTable);
  for (const std::string& layout : captured) {
    const size_t zone_end = layout.find('\0');
    const Cell columns{"columns", layout.substr(zone_end + 1)};
    const auto last = layouts.last({kLayoutIndex, {table_id}});
    if (last && last->has({columns})) continue;
    layouts.insert({{"table_id", table_id},
                    {"layout_order", last ? last->number("layout_order") + 1 : 0},
                    {"snapshot_id", run.snapshot() - 1},
                    {"time_zone", layout.substr(0, zone_end)},
                    columns});
  }
}

std::vector<Layout> layouts_since(int64_t table_id, int64_t end_of_generation) {
  std::vector<std::pair<std::string, std::string>> newest_first;
  CatalogTable(kLayoutTable)
      .scan({kLayoutIndex, {table_id}}, BackwardScanDirection, [&](const Row& row) {
        newest_first.emplace_back(row.text("columns"), row.text("time_zone"));
        return row.number("snapshot_id") >= end_of_generation;
      });
  std::vector<Layout> found;
  for (const auto& [columns, zone] : std::views::reverse(newest_first)) {
    found.push_back(
        {deserialize(columns, found.empty() ? SIZE_MAX : found.back().columns->natts), zone});
  }
  return found;
}

}  // namespace tarn::catalog
