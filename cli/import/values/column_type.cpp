#include "import/values/column_type.h"

#include <charconv>

#include "base/text.h"
#include "import/values/words.h"

namespace tarn::cli::importing {

ColumnType ColumnType::named(std::string_view sql) {
  using enum Family;
  static constexpr auto kNames = std::to_array<std::pair<std::string_view, Family>>({
      {"smallint", Smallint},
      {"int2", Smallint},
      {"integer", Integer},
      {"int", Integer},
      {"int4", Integer},
      {"bigint", Bigint},
      {"int8", Bigint},
      {"real", Real},
      {"float4", Real},
      {"double precision", Double},
      {"float8", Double},
      {"numeric", Numeric},
      {"decimal", Numeric},
      {"date", Date},
      {"timestamp", Timestamp},
      {"timestamp without time zone", Timestamp},
      {"timestamptz", TimestampTz},
      {"timestamp with time zone", TimestampTz},
      {"time", Time},
      {"time without time zone", Time},
      {"boolean", Boolean},
      {"bool", Boolean},
      {"uuid", Family::Uuid},
      {"text", Text},
      {"varchar", Text},
      {"character varying", Text},
      {"char", Text},
      {"character", Text},
      {"bpchar", Text},
      {"json", Json},
      {"jsonb", Jsonb},
  });
  ColumnType type{std::string(sql)};
  std::string name = ascii_lower(type.sql);
  const size_t open = name.find('(');
  if (const size_t close = name.find(')', open); close != std::string::npos) {
    const std::string_view inside = std::string_view(name).substr(open + 1, close - open - 1);
    const auto read = [](std::string_view text, int& value) {
      text = trim(text);
      std::from_chars(text.begin(), text.end(), value);
    };
    read(inside, type.size.emplace());
    if (inside.contains(',')) read(inside.substr(inside.find(',') + 1), type.scale);
    name.erase(open, close - open + 1);
  }
  for (const auto& [known, family] : kNames) {
    if (name == known) type.family = family;
  }
  return type;
}

}  // namespace tarn::cli::importing
