// The text of a statement without its constants and comments.
//
// It goes by tokens, not by the parse tree, in which some constants leave no trace. The server's
// own scanner is too slow for every execution, and can raise errors and notices.
#pragma once

#include <string>
#include <string_view>

namespace tarn::openmetadata {

// Appends the first statement of `source`, with $n for each constant, up to about `limit` bytes.
void append_normalized(std::string& out, std::string_view source, size_t limit);

}  // namespace tarn::openmetadata
