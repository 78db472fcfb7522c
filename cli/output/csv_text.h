// Writing CSV that people may open in a spreadsheet.
#pragma once

#include <string>
#include <string_view>

namespace tarn::cli {

// An empty text gets quotes, which tells it from NULL. With `guards`, an apostrophe goes before
// what a spreadsheet could take for a formula. Returns whether one did.
bool append_csv_field(std::string& out, std::string_view text, char separator, bool guards);

}  // namespace tarn::cli
