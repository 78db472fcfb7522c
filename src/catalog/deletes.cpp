#include "catalog/deletes.h"

#include "base/text.h"
#include "catalog/statistics.h"
#include "pg/memory.h"

namespace tarn::catalog {
namespace {

constexpr const char* kTable = "tarn_delete";
constexpr const char* kIndex = "tarn_delete_live";
constexpr int64_t kIdsPerBucket = 65'536;
constexpr int64_t kManyRows = -1;  // the row_id of a record for a bucket
constexpr size_t kMostSingleRecords = 8;
constexpr int kMostProbes = 32;  // then reading the whole bucket is likely to be cheaper

TransactionId writer_of(const Row& row) { return HeapTupleHeaderGetXmin(row.tuple()->t_data); }

}  // namespace

IdSet list_deletes(int64_t generation, Snapshot snapshot,
                   const std::function<bool(TransactionId)>& counts) {
  IdSet ids;
  CatalogTable(kTable, snapshot).scan({kIndex, {generation}}, [&](const Row& row) {
    if (counts && !counts(writer_of(row))) return;
    if (const RowId id = row.number("row_id"); id != kManyRows) {
      ids.add(id);
    } else {
      ids.add(IdSet::deserialize(row.text("row_ids")));
    }
  });
  return ids;
}

Deletion DeleteLookup::Record::of(RowId id) const {
  return {successors.empty() ? Successor::none() : Successor{successors.at(ids.count_below(id))},
          transaction};
}

std::optional<Deletion> DeleteLookup::find(RowId id, Snapshot snapshot) {
  Bucket& bucket = buckets_[id / kIdsPerBucket];
  if (!bucket.is_complete)
    read(bucket, id, snapshot != nullptr ? snapshot : pg::FreshSnapshot().get());
  if (const auto found = bucket.of_one.find(id); found != bucket.of_one.end()) return found->second;
  for (const Record& record : bucket.of_many) {
    if (record.ids.contains(id)) return record.of(id);
  }
  return std::nullopt;
}

void DeleteLookup::read(Bucket& bucket, RowId id, Snapshot snapshot) const {
  const pg::Arena scratch;
  const auto in_scratch = scratch.reuse();
  const CatalogTable table(kTable, snapshot);
  const int64_t number = id / kIdsPerBucket;
  const auto remember = [&](const Row& row) {
    const std::span<const int64_t> successors = row.numbers("successors");
    const RowId one = row.number("row_id");
    if (one != kManyRows) {
      bucket.of_one[one] = {successors.empty() ? Successor::none() : Successor{successors[0]},
                            writer_of(row)};
      return;
    }
    bucket.of_many.push_back(
        {IdSet::deserialize(row.text("row_ids")), {std::from_range, successors}, writer_of(row)});
  };

  if (bucket.probes == kMostProbes) {
    bucket.of_many.clear();
    table.scan({kIndex, {generation_, number}}, remember);
    bucket.is_complete = true;
    return;
  }
  if (bucket.probes == 0) {
    bucket.of_many.clear();
    if (!table.last({kIndex, {generation_, number}})) {
      bucket.is_complete = true;
      return;
    }
    table.scan({kIndex, {generation_, number, kManyRows}}, remember);
  }
  table.scan({kIndex, {generation_, number, id}}, remember);
  ++bucket.probes;
}

void add_deletes(SnapshotRun& run, int64_t table_id, int64_t generation, const IdSet& ids,
                 const std::function<Successor(RowId)>& successor_of) {
  CatalogTable table(kTable);
  const auto insert = [&](std::span<const RowId> rows) {
    IdSet set;
    std::vector<Successor> successors;
    for (const RowId id : rows) {
      set.add(id);
      successors.push_back(successor_of(id));
    }
    if (std::ranges::count(successors, Successor::none()) == std::ssize(rows)) successors.clear();
    const auto code = [](Successor successor) { return std::to_string(successor.code); };
    table.insert({{"generation", generation},
                  {"bucket", rows[0] / kIdsPerBucket},
                  {"row_id", rows.size() == 1 ? rows[0] : kManyRows},
                  {"begin_snapshot", run.snapshot()},
                  {"table_id", table_id},
                  {"row_ids", rows.size() == 1 ? std::nullopt : std::optional(set.serialize())},
                  {"successors", fmt("{{{}}}", join(successors, ",", code))}});
  };
  std::vector<RowId> bucket;
  const auto flush = [&] {
    if (bucket.size() > kMostSingleRecords) {
      insert(bucket);
    } else {
      for (const RowId& id : bucket) insert({&id, 1});
    }
    bucket.clear();
  };
  ids.for_each([&](RowId id) {
    if (!bucket.empty() && id / kIdsPerBucket != bucket.front() / kIdsPerBucket) flush();
    bucket.push_back(id);
  });
  flush();
  count_deleted_rows(table_id, ids.size());
  run.record("deleted_from_table", table_id);
}

void end_deletes(SnapshotRun& run, int64_t generation) {
  CatalogTable table(kTable);
  for (const Row& row : table.all({kIndex, {generation}})) {
    table.update(row, {{"end_snapshot", run.snapshot()}});
  }
}

}  // namespace tarn::catalog
