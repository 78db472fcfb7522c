// The manifests of one part, on their way from one version to the next.
//
// Each lists a few hundred files, and the catalog has the row ids that it is about. So a change
// reads and rewrites only the manifests whose rows it touches.
#pragma once

#include "iceberg/metadata.h"
#include "publishing/folder.h"

namespace tarn::publishing {

// The role of the copy of a table's file.
[[nodiscard]] std::string copy_role(const DataFile& file);

class Manifests {
 public:
  Manifests(catalog::PartKey part, int64_t version, Folder& folder);

  // In these, `file` is the table's own. Removals come first, since a new file can have their rows.
  // False if the file was not listed.
  bool remove(const DataFile& file);
  [[nodiscard]] bool has_rows_of(const DataFile& file) const;
  void add(const DataFile& file, const std::string& uri, iceberg::Entry entry);

  // Writes a delete file for each data file whose deleted rows have changed.
  void set_deleted(const IdSet& deleted);

  // False if nothing has changed.
  bool save(const iceberg::Schema& schema);

 private:
  struct Listing {
    catalog::ManifestKey key;
    IdSet ids;
    int64_t count = 0;
    bool is_changed = false;
    std::optional<std::map<std::string, catalog::ListedFile>> loaded;

    std::map<std::string, catalog::ListedFile>& files();
    void put(const std::string& name, catalog::ListedFile file);
    bool erase(const std::string& name);
  };

  struct Pair {
    Listing data;
    Listing deletes;
  };

  Pair& pair(int64_t number);
  void renew_deletes(Pair& pair, const IdSet& deleted);
  void save(Listing& listing, const iceberg::Schema& schema);

  catalog::PartKey part_;
  int64_t version_;
  Folder& folder_;
  std::map<int64_t, Pair> pairs_;
  IdSet all_ids_;
  int64_t first_with_room_ = 0;
};

}  // namespace tarn::publishing
