// Removing the files that no catalog row names.
//
// A file is on a marker from before it exists until its row is committed, and again from before its
// row is removed until it is gone. The markers of all storages are in the data directory: only the
// owner of a storage writes there, and S3 has no locks.
#pragma once

#include "catalog/tables.h"
#include "storage/write_marker.h"

namespace tarn {

inline constexpr std::string_view kDataFileExtension = ".parquet";

[[nodiscard]] std::unique_ptr<storage::WriteMarker> create_marker();

// Whether a folder's name is that of a table's.
[[nodiscard]] bool is_table_folder_name(std::string_view name);

// Removes what crashed transactions left, and what a store did not let others remove.
void clean_up();

namespace old_files {

// For files whose rows the transaction has removed. With `is_last`, the table's folders go too.
void remove_after_commit(const catalog::TableEntry& table, const std::vector<std::string>& paths,
                         bool is_last);

[[nodiscard]] bool are_waiting();

void roll_back(SubTransactionId subtransaction) noexcept;
// Once the transaction holds no more locks, since S3 can take long.
void after_commit() noexcept;

}  // namespace old_files
}  // namespace tarn
