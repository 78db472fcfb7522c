// Manifests and manifest lists of format version 2, for a table without a partition spec.
//
// A *version* of a published table is both the id and the sequence number of its one snapshot.
#pragma once

#include <span>
#include <string>

#include "model/data_file.h"

namespace tarn::iceberg {

enum class Content : uint8_t { Data = 0, Deletes = 1 };

// The columns of a position-delete file.
inline constexpr int kDeletedPathId = 2'147'483'546;
inline constexpr int kDeletedPositionId = 2'147'483'545;

struct Entry {
  int64_t version = 0;  // that added the file
  int64_t rows = 0;
  std::string description;  // its data_file record, which every later manifest repeats
};

// The file has `columns` under their ids, or is older than they are.
[[nodiscard]] Entry data_entry(int64_t version, const std::string& uri, const DataFile& file,
                               std::span<const Field> columns);
// For a file whose positions are all of the data file at `data_uri`.
[[nodiscard]] Entry delete_entry(int64_t version, const std::string& uri, int64_t bytes,
                                 int64_t rows, const std::string& data_uri);

// What a manifest list says of a manifest.
struct Manifest {
  std::string uri;
  int64_t bytes = 0;
  Content content = Content::Data;
  int64_t version = 0;         // that wrote it
  int64_t oldest_version = 0;  // of its entries
  int64_t added_files = 0;     // by its own version
  int64_t added_rows = 0;
  int64_t existing_files = 0;
  int64_t existing_rows = 0;

  [[nodiscard]] int64_t files() const { return added_files + existing_files; }
  [[nodiscard]] int64_t rows() const { return added_rows + existing_rows; }
};

struct ManifestFile {
  Manifest summary;  // without its URI
  std::string bytes;
};

struct Schema;
[[nodiscard]] ManifestFile write_manifest(Content content, int64_t version, const Schema& schema,
                                          std::span<const Entry> entries);
[[nodiscard]] std::string write_manifest_list(int64_t version, std::span<const Manifest> manifests);

}  // namespace tarn::iceberg
