// A database file in the engine's own format, open in one instance for as long as this lives.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace tarn::engine {

class Database;

class Attachment {
 public:
  // Throws EngineError. The database must outlive it. It opens a file for reading, or creates one
  // for about so many rows.
  Attachment(Database& database, const std::string& path, std::optional<int64_t> new_rows = {});
  ~Attachment();
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  // Of the catalog, for statements.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Database& database_;
  std::string name_;
};

// The files that an instance keeps open for reading, so that their blocks stay in its memory. Only
// the thread that opened the instance may use it.
class Attachments {
 public:
  explicit Attachments(Database& database) : database_(database) {}

  // Null if too many are in use. The caller must keep the database alive meanwhile.
  [[nodiscard]] std::shared_ptr<const Attachment> open(const std::string& path);

 private:
  struct Entry {
    std::shared_ptr<const Attachment> attachment;
    int64_t last_use = 0;
  };

  bool make_room();

  Database& database_;
  std::map<std::string, Entry> entries_;
  int64_t uses_ = 0;
};

}  // namespace tarn::engine
