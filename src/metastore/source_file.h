// The files that callers name, and the checks that keep them to what they were granted.
//
// The engine never opens such a file, only Tarn's copy of it. So no character of its name is a
// pattern, and it cannot be exchanged after the checks.
#pragma once

#include "catalog/storages.h"
#include "outside/file.h"
#include "storage/local_file.h"
#include "storage/store.h"

namespace tarn::metastore {

class SourceFile {
 public:
  // `path` is FOLDER/FILE, which needs SELECT on the folder, or a URI, which needs an admin.
  [[nodiscard]] static SourceFile at(const std::string& path);
  // Also takes a directory, with a final slash: its files in name order, but for those whose name
  // begins with a dot or an underscore, which writers use for their notes.
  [[nodiscard]] static std::vector<SourceFile> all_at(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }

  void read(const storage::Consume& consume) const;
  storage::Digest copy_to(const std::string& local_path) const;
  // Enough of it to read the schema.
  void copy_footer_to(const std::string& local_path) const;
  // For the engine.
  [[nodiscard]] outside::File as_copied_to(const std::string& local_path) const;

  void fields(this auto& self, auto& wire) { wire(self.name_, self.location_, self.confine_); }

 private:
  // On a node. The catalog server checks the mapped role's privileges.
  [[nodiscard]] static std::vector<SourceFile> ask_for(const std::string& path, bool lists);

  [[nodiscard]] std::unique_ptr<storage::LocalFile> open_local() const;
  void require_allowed(const std::string& real_location) const;

  std::string name_;
  std::string location_;
  std::string confine_;  // the real location of its folder; empty for a URI
};

[[nodiscard]] bool is_in_data_directory(const std::string& location);

// The real location of a storage's directory. Throws if it is missing, or a link leads out of the
// storage.
[[nodiscard]] std::string locate_folder(const catalog::Storage& storage, const std::string& path);

}  // namespace tarn::metastore
