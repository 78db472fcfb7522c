#include "table/stores.h"

#include <unistd.h>

#include "base/weak_list.h"
#include "catalog/secrets.h"
#include "storage/s3_store.h"
#include "storage/uri.h"

namespace tarn {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kMemory = 10s;
constexpr auto kLongestRemoval = 1s;
constexpr size_t kLongestOwnerFile = 8192;

WeakList<catalog::Storage> intended_claims;

// The owner file of this cluster, up to the database's OID.
std::string cluster_identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt("host: {}\ndata directory: {}\ndatabase: ", host.data(),
             std::filesystem::canonical(DataDir).string());
}

std::string identity() { return fmt("{}{}\n", cluster_identity(), MyDatabaseId); }

std::optional<std::string> read_owner_file(const catalog::Storage& storage) try {
  std::string text;
  store_of(storage.location)
      ->read(
          owner_file(storage),
          [&](std::string_view bytes) { text += bytes.substr(0, kLongestOwnerFile - text.size()); },
          pg::check_for_interrupts);
  return text;
} catch (const Error& error) {
  if (error.sqlstate() != sqlstate::kUndefinedFile) throw;
  return std::nullopt;
}

}  // namespace

std::shared_ptr<const storage::Store> store_of(const std::string& location) {
  if (!storage::is_on_s3(location)) return std::make_shared<storage::LocalStore>();
  return std::make_shared<storage::S3Store>(catalog::s3_config_for(location));
}

std::string owner_file(const catalog::Storage& storage) { return storage.location + ".tarn-owner"; }

Owner owner_of(const catalog::Storage& storage) {
  const auto is_it = [&](const auto& claimed) { return claimed->location == storage.location; };
  if (storage.is_default() || std::ranges::any_of(intended_claims.living(), is_it))
    return Owner::ThisDatabase;
  const std::optional<std::string> text = read_owner_file(storage);
  if (!text) return Owner::Nobody;
  if (*text == identity()) return Owner::ThisDatabase;
  const std::string cluster = cluster_identity();
  if (!text->starts_with(cluster)) return Owner::Other;
  const auto database = static_cast<Oid>(strtoul(&(*text)[cluster.size()], nullptr, 10));
  const bool exists = pg::call([&] { return SearchSysCacheExists1(DATABASEOID, database); });
  return exists ? Owner::Other : Owner::DroppedDatabase;
}

void require_ownership(const catalog::Storage& storage, bool may_rely_on_memory) {
  static std::map<std::string, Clock::time_point> trusted_until;
  Clock::time_point& until = trusted_until[storage.location];
  if (may_rely_on_memory && storage::is_on_s3(storage.location) && Clock::now() < until) return;
  until = {};
  const Owner owner = owner_of(storage);
  if (owner == Owner::ThisDatabase) {
    until = Clock::now() + kMemory;
    return;
  }
  throw Error(sqlstate::kWrongState,
              fmt("this database may only read storage \"{}\"", storage.name),
              fmt("\"{}\" {}.", owner_file(storage),
                  owner == Owner::Nobody ? "is missing" : "names another database"),
              "Once no other database writes there, call metastore.claim_storage().");
}

std::shared_ptr<const catalog::Storage> intend_claim(const catalog::Storage& storage) {
  auto intended = std::make_shared<const catalog::Storage>(storage);
  intended_claims.add(intended);
  return intended;
}

void claim(const catalog::Storage& storage) {
  store_of(storage.location)->write(owner_file(storage), identity(), pg::check_for_interrupts);
}

bool try_remove(const storage::Store& store, const std::string& location) noexcept try {
  store.remove(location, [deadline = Clock::now() + kLongestRemoval] {
    if (Clock::now() > deadline) throw Error(sqlstate::kIoError, "timed out");
  });
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace tarn
