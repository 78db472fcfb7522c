#include "output/csv_text.h"

#include <algorithm>
#include <array>

namespace tarn::cli {
namespace {

bool looks_like_formula(std::string_view text) {
  // The full-width signs count in East Asian editions of Excel.
  constexpr std::array<std::string_view, 11> kStarts{
      "=", "+", "-", "@", "\t", "\r", "\n", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

}  // namespace

bool append_csv_field(std::string& out, std::string_view text, char separator, bool guards) {
  const bool is_guarded = guards && looks_like_formula(text);
  const auto is_special = [&](char c) {
    return c == separator || c == '"' || c == ',' || c == ';' || (c >= 0 && c < ' ');
  };
  const auto has_at_an_end = [&](std::string_view space) {
    return text.starts_with(space) || text.ends_with(space);
  };
  // A line of just \. would end psql's \copy.
  if (!is_guarded && !text.empty() && text != "\\." && !has_at_an_end(" ") &&
      !has_at_an_end("\u00A0") && std::ranges::none_of(text, is_special)) {
    out += text;
    return false;
  }
  out += is_guarded ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
  return is_guarded;
}

}  // namespace tarn::cli
