// What import and export say to people.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "common/command.h"

namespace tarn::cli {

// Such as "1 row" and "12,000 rows".
[[nodiscard]] std::string counted(int64_t count, std::string_view noun);

// Ends the command as one that was used wrongly.
[[noreturn]] void misuse(const std::string& message);

// Runs a subcommand, and turns its Error or db::Error into a Fatal with the detail and the hint.
Exit with_explanations(const std::function<void()>& run);

}  // namespace tarn::cli
