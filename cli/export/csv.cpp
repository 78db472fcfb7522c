#include "export/result_types.h"
#include "export/writers.h"
#include "output/csv_text.h"

namespace tarn::cli::exporting {
namespace {

// Where a minus is a sign, and no user's text can follow it.
bool is_signed(const db::ResultColumn& column) {
  constexpr unsigned kMoney = 790;
  constexpr unsigned kInterval = 1186;
  return type_of(column).kind != Kind::Text || column.type == kMoney || column.type == kInterval;
}

}  // namespace

Written write_csv(db::Connection& connection, const std::string& query, OutputFile& file,
                  char separator, bool guards_formulas) {
  Written written;
  std::string text;
  const auto add = [&](std::optional<std::string_view> value, bool guards) {
    if (value && append_csv_field(text, *value, separator, guards)) ++written.guarded;
    text += separator;
  };
  std::vector<bool> guards;
  for (const db::ResultColumn& column : db::describe(connection, query)) {
    add(column.name, guards_formulas);
    guards.push_back(guards_formulas && !is_signed(column));
  }
  text.back() = '\n';
  db::RowStream stream(connection, query);
  while (const int rows = stream.next_chunk()) {
    for (int row = 0; row < rows; ++row) {
      for (size_t i = 0; i < guards.size(); ++i) add(stream.value(row, i), guards[i]);
      text.back() = '\n';
    }
    written.rows += rows;
    file.write(text);
    text.clear();
  }
  file.write(text);
  return written;
}

}  // namespace tarn::cli::exporting
