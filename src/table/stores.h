// Reaching a storage, and the right to change it.
//
// A copy of a database names the same files as the original, and would delete those that it does
// not know. So a file at the root of each storage names the one database that may write there.
#pragma once

#include "catalog/storages.h"
#include "storage/store.h"

namespace tarn {

// For S3 it holds the secret, and so serves after the transaction has ended too.
[[nodiscard]] std::shared_ptr<const storage::Store> store_of(const std::string& location);

[[nodiscard]] std::string owner_file(const catalog::Storage& storage);

enum class Owner : uint8_t { Nobody, ThisDatabase, DroppedDatabase, Other };
[[nodiscard]] Owner owner_of(const catalog::Storage& storage);

// Throws unless this database owns the storage. A change that touches no file `may_rely_on_memory`.
void require_ownership(const catalog::Storage& storage, bool may_rely_on_memory = false);

void claim(const catalog::Storage& storage);
// The database counts as the owner while the result lives, for a claim that awaits its commit.
[[nodiscard]] std::shared_ptr<const catalog::Storage> intend_claim(const catalog::Storage& storage);

// For when it is too late to raise an error or to wait. False if the file may remain.
[[nodiscard]] bool try_remove(const storage::Store& store, const std::string& location) noexcept;

}  // namespace tarn
