// A publication's folder in a storage, and the files that one version adds to it.
#pragma once

#include "catalog/iceberg_files.h"
#include "table/new_files.h"
#include "txn/changes.h"

namespace tarn::publishing {

// As readers spell a location of Tarn's. They decode nothing, so nothing is encoded.
[[nodiscard]] std::string uri_of(const std::string& location);
// A URI is in UTF-8, but readers get the one in the catalog through the database's encoding.
[[nodiscard]] std::string as_server_text(const std::string& uri);

class Folder {
 public:
  // `after_each_file` throws to give up.
  Folder(catalog::Storage storage, const std::string& uuid, std::function<void()> after_each_file)
      : storage_(std::move(storage)),
        name_(uuid + '/'),
        after_each_file_(std::move(after_each_file)) {}

  [[nodiscard]] const catalog::Storage& storage() const { return storage_; }

  // The name has a new UUID between these two.
  [[nodiscard]] new_files::Destination reserve(std::string_view prefix,
                                               std::string_view suffix) const;
  // For a file that has been sealed. See add_iceberg_file() for the role. Returns its URI.
  std::string adopt(const catalog::PartKey& part, const std::string& role, const std::string& path);
  // All three steps, for bytes that are in memory.
  std::string write(const catalog::PartKey& part, const std::string& role, std::string_view prefix,
                    std::string_view suffix, std::string_view bytes);

  // For the commit. Without it, the files go when the transaction ends.
  [[nodiscard]] txn::Step keep_files() const;

 private:
  catalog::Storage storage_;
  std::string name_;
  std::function<void()> after_each_file_;
  std::vector<std::string> written_;
};

}  // namespace tarn::publishing
