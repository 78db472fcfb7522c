// The text of a statement without its constants and comments.
//
// It goes by tokens, not by the parse tree, in which some constants leave no trace. The server's
// own scanner is too slow for every execution, and can raise errors and notices.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tarn::openmetadata {

struct Normalized {
  std::string text;                         // with $n for each constant; cut if it is long
  std::vector<std::string_view> constants;  // within the source, with their signs
};

// Of the first statement in `source`.
[[nodiscard]] Normalized normalize(std::string_view source);

}  // namespace tarn::openmetadata
