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

// These take an MVCC snapshot, which must stay registered until the last batch is loaded.
[[nodiscard]] bool is_generation_visible(int64_t generation, Snapshot snapshot);
[[nodiscard]] std::vector<std::shared_ptr<const DataFile>> list_files(const TableEntry& table,
                                                                      int64_t generation,
                                                                      Snapshot snapshot);
[[nodiscard]] std::vector<InlinedBatch> list_batches(int64_t generation, Snapshot snapshot);
[[nodiscard]] std::optional<InlinedBatch> find_batch(int64_t generation, RowId id,
                                                     Snapshot snapshot);
[[nodiscard]] RowPack load_batch(ItemPointerData location);

// Whether any row, live or ended, names the file.
[[nodiscard]] bool is_file_listed(const std::string& path, Snapshot snapshot);

// All below need the commit lock.

[[nodiscard]] std::optional<int64_t> live_generation(int64_t table_id);
void begin_generation(SnapshotRun& run, int64_t table_id, int64_t generation);

// Ends all of the table's rows, as part of the run's next snapshot.
void end_generation(SnapshotRun& run, int64_t table_id);

// Each makes a snapshot.
void add_file(SnapshotRun& run, int64_t table_id, int64_t generation, const DataFile& file);
void add_batch(SnapshotRun& run, int64_t table_id, int64_t generation, const RowIds& ids,
               const RowPack& rows, const FileColumns& columns);

}  // namespace tarn::catalog
