#include "engine/column_reader.h"

#include <ranges>

#include "base/signals.h"
#include "engine/driver.h"

namespace tarn::engine {
namespace {

[[noreturn]] void fail_out_of_step() {
  throw EngineError(DUCKDB_ERROR_INVALID, "the statement gave other rows than were expected");
}

void append_vector(Column& column, const Vector& vector, Run rows) {
  const size_t width = column.type().width();
  for (int64_t row = rows.first; row < rows.end();) {
    if (vector.is_null(row)) {
      column.append_null();
      ++row;
    } else if (width == 0) {
      column.append_string(vector.string(row++));
    } else {
      const int64_t first = row;
      while (row < rows.end() && !vector.is_null(row)) ++row;
      column.append_values(static_cast<const char*>(vector.data()) + (first * width), row - first);
    }
  }
}

}  // namespace

std::vector<std::vector<Column>> ColumnReader::read(Database& database, const std::string& sql,
                                                    std::span<const Type> types,
                                                    std::span<const Run> runs) {
  std::vector<std::vector<Column>> sets;
  Run awaited;  // of the last set's run
  const auto consume = [&](const Chunk& chunk) {
    for (int64_t row = 0; std::cmp_less(row, chunk.rows());) {
      if (awaited.count == 0) {
        if (sets.size() == runs.size()) fail_out_of_step();
        awaited = runs[sets.size()];
        sets.emplace_back();
        for (const Type type : types) sets.back().emplace_back(type).reserve(awaited.count);
      }
      const Run rows{row, std::min(awaited.count, static_cast<int64_t>(chunk.rows()) - row)};
      for (; row < rows.end(); ++row, --awaited.count) {
        if (chunk[types.size()].at<int64_t>(row) != awaited.first++) fail_out_of_step();
      }
      for (size_t i = 0; i < types.size(); ++i) append_vector(sets.back()[i], chunk[i], rows);
    }
  };
  if (!permit_) permit_ = ask_admission(database);
  const BlockedSignals as_on_a_driver;
  Connection(database).run(sql, consume);
  if (sets.size() < runs.size() || awaited.count > 0) fail_out_of_step();
  for (Column& column : sets | std::views::join) column.shrink_to_fit();
  return sets;
}

}  // namespace tarn::engine
