// Converted regular expressions, run by the engine, against the C library's POSIX ones. Those take
// the longest match, as PostgreSQL does.
#include "model/regex.h"

#include <duckdb.h>
#include <regex.h>

#include <algorithm>

#include "harness.h"

namespace tarn::fuzz {
namespace {

using Match = std::optional<std::string>;

duckdb_prepared_statement prepare_matching() {
  static duckdb_database database = nullptr;
  static duckdb_connection connection = nullptr;
  duckdb_config config = nullptr;
  duckdb_create_config(&config);
  duckdb_set_config(config, "threads", "1");
  duckdb_set_config(config, "enable_external_access", "false");
  require(duckdb_open_ext(nullptr, &database, config, nullptr) == DuckDBSuccess);
  duckdb_destroy_config(&config);
  duckdb_connect(database, &connection);
  duckdb_prepared_statement statement = nullptr;
  require(duckdb_prepare(connection,
                         "SELECT regexp_extract($1::TEXT, $2::TEXT) WHERE regexp_matches($1, $2)",
                         &statement) == DuckDBSuccess);
  return statement;
}

Match match_in_engine(const std::string& pattern, const std::string& subject) {
  static duckdb_prepared_statement statement = prepare_matching();
  duckdb_bind_varchar(statement, 1, subject.c_str());
  duckdb_bind_varchar(statement, 2, pattern.c_str());
  duckdb_result result;
  require(duckdb_execute_prepared(statement, &result) == DuckDBSuccess);
  Match match;
  if (duckdb_row_count(&result) > 0) {
    char* text = duckdb_value_varchar(&result, 0, 0);
    match = text;
    duckdb_free(text);
  }
  duckdb_destroy_result(&result);
  return match;
}

// Nothing for a pattern that POSIX reads otherwise, or that could take the library very long.
std::optional<Match> match_in_posix(const std::string& pattern, const std::string& subject) {
  constexpr size_t kLongest = 24;
  const bool has_inner_anchor = pattern.find('$') + 1 < pattern.size() && pattern.contains('$');
  if (pattern.size() > kLongest || pattern.find_first_of("\\{") != std::string::npos ||
      has_inner_anchor || pattern.contains("(?") || pattern.contains("+?")) {
    return std::nullopt;
  }
  for (size_t i = 1; i < pattern.size(); ++i) {
    if (pattern[i] == '^' && pattern[i - 1] != '[') return std::nullopt;
  }
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED) != 0) return std::nullopt;
  regmatch_t place;
  Match match;
  if (regexec(&compiled, subject.c_str(), 1, &place, 0) == 0)
    match = subject.substr(place.rm_so, place.rm_eo - place.rm_so);
  regfree(&compiled);
  return match;
}

std::optional<CharacterSet> find_ascii_class(std::string_view name) {
  if (name == "digit") return CharacterSet{{'0', '9'}};
  if (name == "space") return CharacterSet{{'\t', '\r'}, {' ', ' '}};
  if (name == "alnum") return CharacterSet{{'0', '9'}, {'A', 'Z'}, {'a', 'z'}};
  return std::nullopt;
}

// A pattern and a subject.
void check_regex(std::string_view input) {
  const std::string pattern = take_part(input);
  std::string subject = take_part(input).substr(0, 32);
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  std::erase_if(subject, [&](char c) { return !is_plain(c); });
  const auto regex = convert_regex(pattern, false, find_ascii_class);
  // The server passes only valid text, and other bytes can stand for code points that do not exist.
  if (!regex || !std::ranges::all_of(pattern, is_plain)) return;
  const Match match = match_in_engine(regex->for_engine, subject);
  require(regex->can_be_empty || match != "");
  if (const auto expected = match_in_posix(pattern, subject))
    require(regex->has_same_extents ? match == *expected
                                    : match.has_value() == expected->has_value());
}

Seeds regex_seeds() {
  return {"^(ab|c)+[^x-z]?d$\0abcwd"s, "[[:digit:]]+.(a|ab)\0y12-ab"s, "a*b?[]c-]\0zaab]"s,
          "(?i)(?:\\d{2,3}|\\w+?)\\.\\S\0A1.b"s, "é[α-ω]"};
}

const Registration kRegex{{"regex", check_regex, regex_seeds}};

}  // namespace
}  // namespace tarn::fuzz
