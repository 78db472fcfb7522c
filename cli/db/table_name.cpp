#include "db/table_name.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "common/command.h"
#include "common/encoding.h"

namespace tarn::cli::db {
namespace {

// Empty if there is none.
std::string take_name_part(std::string_view& text) {
  if (!text.starts_with('"')) {
    const auto* end = std::ranges::find_if_not(text, [](unsigned char c) {
      return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '$' || c == '-';
    });
    std::string part(text.begin(), end);
    text.remove_prefix(part.size());
    return ascii_lower(std::move(part));
  }
  for (std::string part;; part += '"') {
    const size_t close = text.find('"', 1);
    if (close == std::string_view::npos) return "";
    part += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (!text.starts_with('"')) return part;
  }
}

}  // namespace

TableName TableName::parse(std::string_view text) {
  const std::string given = printable(text);
  TableName name{.table = take_name_part(text)};
  if (!name.table.empty() && text.starts_with('.')) {
    text.remove_prefix(1);
    name = {name.table, take_name_part(text)};
  }
  if (name.table.empty() || !text.empty()) {
    throw Fatal(
        Exit::kUsage,
        '"' + given + "\" is no table's name; as in SQL, an unusual one needs double quotes");
  }
  constexpr size_t kLongestName = 63;
  if (name.table.size() > kLongestName)
    throw Fatal(Exit::kUsage, "a table's name has at most 63 bytes");
  return name;
}

std::string TableName::sql() const {
  return (schema.empty() ? "" : quote_name(schema) + '.') + quote_name(table);
}

std::string quote_name(std::string_view name) { return enclose(name, '"'); }

std::string quote_text(std::string_view text) {
  if (!text.contains('\\')) return enclose(text, '\'');
  std::string doubled;
  for (const char c : text) doubled.append(c == '\\' ? 2 : 1, c);
  return 'E' + enclose(doubled, '\'');
}

}  // namespace tarn::cli::db
