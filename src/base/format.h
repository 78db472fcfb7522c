// std::format, with its machinery compiled once rather than in every file.
#pragma once

#include <format>
#include <string>
#include <string_view>

namespace tarn {

[[nodiscard]] std::string format_arguments(std::string_view pattern, std::format_args arguments);

template <typename... Arguments>
[[nodiscard]] std::string fmt(std::format_string<const Arguments&...> pattern,
                              const Arguments&... arguments) {
  return format_arguments(pattern.get(), std::make_format_args(arguments...));
}

}  // namespace tarn
