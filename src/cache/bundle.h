// Bundles on disk. See README.md.
#pragma once

#include "pg/server.h"

#include "cache/manifest.h"
#include "model/data_file.h"

namespace tarn::cache {

inline constexpr const char* kRoot = "pgsql_tmp_tarn_cache/";
inline constexpr const char* kDataSuffix = ".duckdb";
inline constexpr const char* kManifestSuffix = ".list";

[[nodiscard]] inline std::string database_folder() { return fmt("{}{}/", kRoot, MyDatabaseId); }
[[nodiscard]] inline std::string table_folder(Oid table) {
  return fmt("{}{}/", database_folder(), table);
}

// Nothing where there is no such folder: anything here can vanish at any time.
[[nodiscard]] std::vector<std::filesystem::path> entries_in(const std::string& folder);

class Bundle {
 public:
  // `stem` is its path without a suffix.
  Bundle(std::string stem, Manifest manifest);

  [[nodiscard]] static std::vector<std::shared_ptr<const Bundle>> of_table(Oid table);

  [[nodiscard]] std::string path() const { return stem_ + kDataSuffix; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] std::optional<size_t> index_of(const DataFile& file) const;

  // Whether it has those of the fields that the file has.
  [[nodiscard]] bool serves(const DataFile& file, std::span<const Field> fields) const;

  [[nodiscard]] bool is_intact() const;
  void mark_used() const;
  void remove() const { remove(stem_); }
  static void remove(const std::string& stem);

 private:
  std::string stem_;
  Manifest manifest_;
  std::unordered_map<std::string, size_t> indexes_;
};

}  // namespace tarn::cache
