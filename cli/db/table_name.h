// A table's name as SQL takes it: perhaps after a schema, and in lower case unless it is in quotes.
#pragma once

#include <string>
#include <string_view>

namespace tarn::cli::db {

struct TableName {
  // Throws Fatal. Outside quotes, a part may also have hyphens.
  [[nodiscard]] static TableName parse(std::string_view text);

  std::string schema;  // empty for the search path
  std::string table;

  [[nodiscard]] std::string sql() const;
  // For people, without quotes.
  [[nodiscard]] std::string shown() const { return schema.empty() ? table : schema + '.' + table; }
};

[[nodiscard]] std::string quote_name(std::string_view name);
// Whatever standard_conforming_strings is.
[[nodiscard]] std::string quote_text(std::string_view text);

}  // namespace tarn::cli::db
