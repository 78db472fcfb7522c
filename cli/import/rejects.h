// What becomes of a bad row: it ends the import, or it is set aside in a CSV file.
#pragma once

#include "import/read/reader.h"
#include "output/output_file.h"

namespace tarn::cli::importing {

// Says where it is and what is wrong.
[[nodiscard]] Error bad_row_error(const std::string& file, const Record& record,
                                  const std::string& column);

class Rejects {
 public:
  // Without a path it only counts.
  explicit Rejects(const std::string& path);

  void add(const std::string& file, const Record& record, const std::string& column);
  void commit();

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] const std::string& first() const { return first_; }

 private:
  std::optional<OutputFile> file_;
  int64_t count_ = 0;
  std::string first_;
};

}  // namespace tarn::cli::importing
