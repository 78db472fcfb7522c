// The files and inlined batches that hold the rows of a generation.
#pragma once

#include "catalog/statistics.h"
#include "catalog/tables.h"
#include "convert/row_pack.h"

namespace tarn::catalog {

struct InlinedBatch {
  ItemPointerData location;
  Run ids;
};

// A file or a batch.
struct Stored {
  Span span;
  std::shared_ptr<const DataFile> file;
  InlinedBatch batch{};
  bool is_moved = false;  // its rows were in the table before it
};

// These take an MVCC snapshot, which must stay registered until the last batch is loaded.
[[nodiscard]] std::vector<Stored> list_files(const TableEntry& table, int64_t generation,
                                             Snapshot snapshot);
// Ids rise in commit order, so these are the ones that have come since. In that order.
[[nodiscard]] std::vector<Stored> list_files_after(const TableEntry& table, int64_t generation,
                                                   int64_t file_id, Snapshot snapshot);
[[nodiscard]] std::vector<Stored> list_batches(const TableEntry& table, int64_t generation,
                                               Snapshot snapshot);
// Those that have been ended, back to the first for whose end, and the transaction that made it,
// `is_wanted` is false.
[[nodiscard]] std::vector<Stored> list_ended(
    const TableEntry& table, int64_t generation, Snapshot snapshot,
    const std::function<bool(int64_t, TransactionId)>& is_wanted);
[[nodiscard]] std::optional<InlinedBatch> find_batch(int64_t generation, RowId id,
                                                     Snapshot snapshot);
[[nodiscard]] RowPack load_batch(ItemPointerData location);

// Whether any row, live or ended, names the file. The path starts below the table's folder.
[[nodiscard]] bool is_file_listed(const std::string& path, Snapshot snapshot);
[[nodiscard]] bool has_ever_had_files(int64_t table_id);

// All below need the commit lock, and are part of the run's next snapshot.
void add_file(SnapshotRun& run, const TableEntry& table, int64_t generation, const DataFile& file,
              bool is_moved);
void add_batch(SnapshotRun& run, int64_t table_id, int64_t generation, const RowIds& ids,
               const RowPack& rows, const FileColumns& columns);

[[nodiscard]] bool is_live(const DataFile& file);
// Files are also scheduled for deletion.
void end_stored(SnapshotRun& run, int64_t table_id, int64_t generation,
                std::span<const Stored> ended);

}  // namespace tarn::catalog
