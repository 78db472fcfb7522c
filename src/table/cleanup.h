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

[[nodiscard]] std::unique_ptr<storage::WriteMarker> create_marker(
    const std::string& folder = catalog::marker_folder());
// A node's markers, whose files only its catalog server can judge.
[[nodiscard]] inline std::string node_marker_folder() { return catalog::marker_folder() + "node/"; }

// Whether a folder's name is that of a table's.
[[nodiscard]] bool is_table_folder_name(std::string_view name);

// Removes what crashed transactions left, and what a store did not let others remove.
void clean_up();
// For the paths on a marker that a node has abandoned. False if some may be left.
[[nodiscard]] bool clean_up_after_node(std::span<const std::string> paths);

namespace old_files {

// For files whose rows the transaction has removed. With `is_last`, the table's folders go too.
void remove_after_commit(const catalog::TableEntry& table, const std::vector<std::string>& paths,
                         bool is_last);

[[nodiscard]] bool are_waiting();

void roll_back(SubTransactionId subtransaction) noexcept;

}  // namespace old_files
}  // namespace tarn
