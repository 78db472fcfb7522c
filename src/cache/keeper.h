// Adds bundles to the cache, and keeps it within its size. One process at a time does.
#pragma once

#include "cache/bundle.h"
#include "cache/demand.h"
#include "storage/local_file.h"

namespace tarn::cache {

class Keeper {
 public:
  // Null if another process is the keeper.
  [[nodiscard]] static std::unique_ptr<Keeper> try_become();
  [[nodiscard]] static std::unique_ptr<Keeper> become();

  // tarn.cache_size, or less where the disk is filling up.
  [[nodiscard]] int64_t capacity() const;

  // Evicts the least recently used bundles until `bytes` more fit, but none that was used since
  // then. Evicts nothing, and returns false, if that is not enough.
  bool make_room(int64_t bytes, Time spare_since = Time::max()) const;

  // Each run has files that read alike. Returns null if the bundle does not fit.
  std::shared_ptr<const Bundle> add(Oid table, std::span<const std::vector<const DataFile*>> runs,
                                    std::span<const Field> fields, Time spare_since) const;

  // Also removes what an earlier keeper left unfinished.
  void forget_dropped_databases() const;

 private:
  Keeper();

  storage::LocalFile lock_;
};

}  // namespace tarn::cache
