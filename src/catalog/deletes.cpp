#include "catalog/deletes.h"

#include "base/text.h"
#include "catalog/statistics.h"
#include "pg/memory.h"

namespace tarn::catalog {
namespace {

constexpr const char* kDeleteTable = "tarn_delete";
constexpr const char* kDeleteIndex = "tarn_delete_live";
constexpr std::array kRowIndexes{kDeleteIndex, "tarn_delete_ended_rows"};
constexpr int64_t kIdsPerBucket = 65'536;
constexpr int64_t kManyRows = -1;  // the row_id of a record for a bucket
constexpr size_t kMostSingleRecords = 8;
constexpr int kMostProbes = 32;  // then reading the whole bucket is likely to be cheaper

void add_ids(const Row& row, IdSet& ids) {
  if (const RowId id = row.number("row_id"); id != kManyRows) {
    ids.add(id);
  } else {
    ids.add(IdSet::deserialize(row.text("row_ids")));
  }
}

}  // namespace

IdSet list_deletes(int64_t generation, Snapshot snapshot,
                   const std::function<bool(TransactionId)>& counts) {
  IdSet ids;
  CatalogTable(kDeleteTable, snapshot).scan({kDeleteIndex, {generation}}, [&](const Row& row) {
    if (!counts || counts(row.writer())) add_ids(row, ids);
  });
  return ids;
}

void visit_deletes(int64_t generation, int64_t ended_after, Snapshot snapshot,
                   const std::function<void(DeleteRecord)>& visit) {
  const auto read = [&](const Row& row) {
    DeleteRecord record{Span::of(row), row.flag("is_moved")};
    add_ids(row, record.ids);
    visit(std::move(record));
  };
  const CatalogTable table(kDeleteTable, snapshot);
  table.scan({kDeleteIndex, {generation}}, read);
  table.scan({.index = "tarn_delete_ended", .keys = {generation}, .at_least = ended_after + 1},
             read);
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
  const CatalogTable table(kDeleteTable, snapshot);
  const int64_t number = id / kIdsPerBucket;
  const auto remember = [&](const Row& row) {
    const std::span<const int64_t> successors = row.numbers("successors");
    const RowId one = row.number("row_id");
    if (one != kManyRows) {
      bucket.of_one[one] = {successors.empty() ? Successor::none() : Successor{successors[0]},
                            row.writer()};
      return;
    }
    bucket.of_many.insert(
        row.flag("is_moved") ? bucket.of_many.end() : bucket.of_many.begin(),
        {IdSet::deserialize(row.text("row_ids")), {std::from_range, successors}, row.writer()});
  };
  const auto scan = [&](const std::vector<Cell::Value>& keys) {
    for (const char* index : kRowIndexes) table.scan({index, keys}, remember);
  };
  if (bucket.probes == kMostProbes) {
    bucket.of_many.clear();
    scan({generation_, number});
    bucket.is_complete = true;
    return;
  }
  if (bucket.probes == 0) {
    bucket.of_many.clear();
    bucket.is_complete = std::ranges::none_of(kRowIndexes, [&](const char* index) {
      return table.last({index, {generation_, number}}).has_value();
    });
    if (bucket.is_complete) return;
    scan({generation_, number, kManyRows});
  }
  scan({generation_, number, id});
  ++bucket.probes;
}

void add_deletes(SnapshotRun& run, int64_t table_id, int64_t generation, const IdSet& ids,
                 const std::function<Successor(RowId)>& successor_of) {
  CatalogTable table(kDeleteTable);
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
                  {"successors", fmt("{{{}}}", join(successors, ",", code))},
                  {"is_moved", false}});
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
}

void drop_deletes(SnapshotRun& run, int64_t table_id, int64_t generation, const IdSet& dropped) {
  CatalogTable table(kDeleteTable);
  std::map<int64_t, std::vector<Row>> buckets;
  for (const Row& row : table.all({kDeleteIndex, {generation}}))
    buckets[row.number("bucket")].push_back(row);
  for (const auto& [bucket, records] : buckets) {
    const bool loses_rows = dropped.count_in(RowIds({bucket * kIdsPerBucket, kIdsPerBucket})) > 0;
    if (!loses_rows && records.size() <= kMostSingleRecords) continue;
    IdSet kept;
    for (const Row& record : records) {
      add_ids(record, kept);
      table.update(record, {{"end_snapshot", run.snapshot()}});
    }
    kept.remove(dropped);
    if (kept.empty()) continue;
    table.insert({{"generation", generation},
                  {"bucket", bucket},
                  {"row_id", kManyRows},
                  {"begin_snapshot", run.snapshot()},
                  {"table_id", table_id},
                  {"row_ids", kept.serialize()},
                  {"successors", "{}"},
                  {"is_moved", true}});
  }
}

int64_t count_mergeable_deletes(int64_t generation, Snapshot snapshot) {
  std::map<int64_t, size_t> records;
  CatalogTable(kDeleteTable, snapshot).scan({kDeleteIndex, {generation}}, [&](const Row& row) {
    ++records[row.number("bucket")];
  });
  int64_t count = 0;
  for (const size_t each : records | std::views::values)
    count += each > kMostSingleRecords ? each : 0;
  return count;
}

void end_deletes(SnapshotRun& run, int64_t generation) {
  CatalogTable table(kDeleteTable);
  for (const Row& row : table.all({kDeleteIndex, {generation}})) {
    table.update(row, {{"end_snapshot", run.snapshot()}});
  }
}

}  // namespace tarn::catalog
