// A durable list of the files that one transaction is writing.
//
// A path is on the list before its file exists, and the writer holds the marker's lock until it
// has committed or removed its files. So an unlocked marker belongs to a writer that died, and
// names everything that it can have left behind.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "storage/local_file.h"

namespace tarn::storage {

class WriteMarker {
 public:
  static std::unique_ptr<WriteMarker> create(const std::string& folder, const std::string& name,
                                             mode_t mode, bool durable);

  // Takes over the markers in `folder` that no writer holds.
  static std::vector<std::unique_ptr<WriteMarker>> claim_abandoned(const std::string& folder);

  // On the markers in `folder`, be they held or not.
  static std::set<std::string> all_paths(const std::string& folder);

  WriteMarker(const std::string& path, int open_flags, mode_t mode, bool durable);

  void add(const std::string& path);
  [[nodiscard]] std::vector<std::string> paths() const;
  void remove() const noexcept { remove_path(file_.path()); }

 private:
  [[nodiscard]] bool acquire() const;

  LocalFile file_;
  bool durable_;
};

}  // namespace tarn::storage
