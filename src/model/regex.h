// The part of PostgreSQL's regular expressions that RE2, which the engine has, can match alike.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// Code points, as ranges with both ends included.
using CharacterSet = std::vector<std::pair<char32_t, char32_t>>;

// The members of a class such as "alpha", which depend on the locale. Nothing for an unknown one.
using ClassLookup = std::function<std::optional<CharacterSet>(std::string_view name)>;

struct Regex {
  std::string for_engine;
  int captures = 0;
  bool can_be_empty = false;
  // PostgreSQL takes the longest match, and RE2 the first that backtracking would find. Either way
  // a string matches or not. This says that the match and its captures are the same, too.
  bool has_same_extents = false;
};

// Nothing for a pattern that is invalid, large or outside that part. To ignore case, the locale
// must treat ASCII letters as English does.
[[nodiscard]] std::optional<Regex> convert_regex(std::string_view pattern, bool ignores_case,
                                                 const ClassLookup& find_class);

}  // namespace tarn
