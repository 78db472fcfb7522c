#include "catalog/layouts.h"

extern "C" {
#include <access/tupdesc_details.h>
#include <utils/datum.h>
}

#include "base/bytes.h"

namespace tarn::catalog {
namespace {

constexpr const char* kTable = "tarn_layout";
constexpr const char* kIndex = "tarn_layout_pkey";

// For each column: this, and the value that it was added with as datumSerialize() writes it.
struct StoredColumn {
  Oid type;
  int32 typmod;
  int16 length;
  char alignment;
  char flags;
};
enum Flag : char { kByValue = 1, kDropped = 2 };

std::string serialize(TupleDesc descriptor) {
  std::string bytes;
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute& form = *TupleDescAttr(descriptor, i);
    const int flags = (form.attbyval ? kByValue : 0) + (form.attisdropped ? kDropped : 0);
    bytes += bytes_of(StoredColumn{form.atttypid, form.atttypmod, form.attlen, form.attalign,
                                   static_cast<char>(flags)});
    bool is_null = true;
    const Datum missing = pg::call(getmissingattr, descriptor, i + 1, &is_null);
    const size_t start = bytes.size();
    bytes.resize(start + pg::call(datumEstimateSpace, missing, is_null, form.attbyval, form.attlen));
    char* place = &bytes[start];
    pg::call(datumSerialize, missing, is_null, form.attbyval, form.attlen, &place);
  }
  return bytes;
}

TupleDesc deserialize(std::string bytes) {
  std::vector<std::pair<StoredColumn, AttrMissing>> columns;
  for (char* next = bytes.data(); next < bytes.data() + bytes.size();) {
    const auto column = load<StoredColumn>(std::exchange(next, next + sizeof(StoredColumn)));
    bool is_null = true;
    const Datum missing = pg::call(datumRestore, &next, &is_null);
    columns.push_back({column, {!is_null, missing}});
  }
  return pg::call([&] {
    TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(columns.size()));
    descriptor->constr = static_cast<TupleConstr*>(palloc0(sizeof(TupleConstr)));
    descriptor->constr->missing = static_cast<AttrMissing*>(palloc(columns.size() * sizeof(AttrMissing)));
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

void record_layout(const SnapshotRun& run, int64_t table_id, TupleDesc descriptor) {
  CatalogTable layouts(kTable);
  const Cells cells{{"table_id", table_id},
                    {"snapshot_id", run.snapshot() - 1},
                    {"columns", serialize(descriptor)}};
  const auto last = layouts.last({kIndex, {table_id}});
  if (last && last->has({cells[2]})) return;
  if (last && last->has({cells[1]})) {  // a change too small for a snapshot
    layouts.update(*last, cells);
  } else {
    layouts.insert(cells);
  }
}

std::vector<TupleDesc> layouts_since(int64_t table_id, int64_t end_of_generation) {
  std::vector<TupleDesc> found;
  CatalogTable(kTable).scan({kIndex, {table_id}}, BackwardScanDirection, [&](const Row& row) {
    found.insert(found.begin(), deserialize(row.text("columns")));
    return row.number("snapshot_id") >= end_of_generation;
  });
  return found;
}

}  // namespace tarn::catalog
