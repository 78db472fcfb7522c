// One value of a file, as it is written there.
#pragma once

#include <cstdint>
#include <string_view>

#include "import/values/words.h"

namespace tarn::cli::importing {

// What the file itself says of a value.
enum class Origin : uint8_t {
  Absent,      // there is none
  Bare,        // nothing: it is a field without quotes, or a word such as JSON's true
  Quoted,      // a field in quotes, which some programs put around everything
  Text,        // it is text, in a format that also has numbers
  JsonString,  // the same, in JSON
  Number,      // a program wrote it, so its decimal mark is a point
  Json,        // an object or an array
};

struct Cell {
  std::string_view text;
  Origin origin = Origin::Absent;

  [[nodiscard]] bool is_empty() const { return text.empty(); }
};

[[nodiscard]] inline bool is_filled(const Cell& cell) { return !trim(cell.text).empty(); }

}  // namespace tarn::cli::importing
