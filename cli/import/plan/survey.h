// The first pass over a file, which looks at every value and keeps none.
#pragma once

#include <functional>

#include "import/plan/profile.h"
#include "import/read/reader.h"

namespace tarn::cli::importing {

// What each pass tells its caller.
struct Listener {
  std::function<void(double)> progress;  // from 0 to 1, every few thousand rows
  // It may throw. If it returns, the row is left out. `column` is empty if the fault has none.
  std::function<void(const Record&, const std::string& column)> bad_row;
};

inline constexpr int64_t kRowsPerProgress = 4096;

struct FileSurvey {
  std::string name;
  std::vector<FileField> fields;
  std::vector<Profile> profiles;  // by field
  std::vector<std::string> findings;
  bool may_have_decimal_commas = false;
  int64_t rows = 0;  // with the bad ones
};

[[nodiscard]] FileSurvey survey_file(Reader& reader, size_t file, Nulls nulls,
                                     const Listener& listener);

}  // namespace tarn::cli::importing
