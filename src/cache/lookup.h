// Finds the bundles that can stand in for the files of one scan.
#pragma once

#include "cache/bundle.h"
#include "engine/database.h"

namespace tarn::cache {

// A bundle that the engine has open.
struct OpenBundle {
  std::shared_ptr<const Bundle> bundle;
  std::shared_ptr<engine::Database> database;
  std::shared_ptr<const engine::Attachment> attachment;

  // As sqlgen::read_files, but file_index is the bundle's. The files have the same of the fields.
  [[nodiscard]] std::string read(std::span<const DataFile* const> files,
                                 std::span<const Field> fields) const;
};

class Lookup {
 public:
  explicit Lookup(Oid table);

  // Null if the file has to be read itself.
  [[nodiscard]] std::shared_ptr<const OpenBundle> find(const DataFile& file,
                                                       std::span<const Field> fields);

  // Asks for the files that were not found to be cached.
  void note_misses();

 private:
  struct Candidate {
    std::shared_ptr<const Bundle> bundle;
    std::optional<std::shared_ptr<const OpenBundle>> opened;  // null if that failed
  };

  std::shared_ptr<const OpenBundle> find_among_candidates(const DataFile& file,
                                                          std::span<const Field> fields);
  void list_candidates();

  Oid table_;
  std::vector<Candidate> candidates_;
  bool has_listed_ = false;
  std::set<int64_t> misses_;
};

}  // namespace tarn::cache
