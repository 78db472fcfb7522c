#include "table/file_window.h"

#include "base/text.h"
#include "pg/engine_host.h"
#include "sqlgen/parquet.h"
#include "table/file_check.h"

namespace tarn {
namespace {

size_t memory_of(const engine::Vector& vector, Type type, size_t rows) {
  size_t bytes = rows * (type.width() > 0 ? type.width() : sizeof(duckdb_string_t));
  size_t elements = 0;
  for (size_t row = 0; row < rows && type.width() == 0; ++row) {
    if (vector.is_null(row)) continue;
    if (type.is_list) elements = std::max<size_t>(elements, vector.list(row).end());
    if (type.is_string()) bytes += vector.string(row).size();
  }
  return bytes + (elements > 0 ? memory_of(vector.elements(), type.element(), elements) : 0);
}

}  // namespace

Run FileWindow::around(const DataFile& file, int64_t position) {
  constexpr auto kRows = static_cast<int64_t>(kRowGroupRows);
  const int64_t first = position - (position % kRows);
  return {first, std::min(kRows, file.rows() - first)};
}

FileWindow::FileWindow(const DataFile& file, int64_t position, const Attributes& wanted)
    : file_(file),
      positions_(around(file, position)),
      projection_(wanted, file),
      database_(pg::engine_database()) {
  check_file(file);
  const std::vector<Field>& fields = projection_.fields();
  stream_ = pg::run_in_engine(fmt("SELECT {} FROM {} WHERE file_row_number BETWEEN {} AND {}",
                                  fields.empty() ? "true" : join(fields, ", ", &Field::name),
                                  sqlgen::read_files(std::array{&file}, fields, file.rows()),
                                  positions_.first, positions_.end() - 1));
}

void FileWindow::load_through(int64_t position) {
  while (ends_.empty() || ends_.back() <= position) {
    std::optional<engine::Chunk> chunk = stream_->next();
    if (!chunk) fail_damaged(file_, "It has fewer rows than the catalog says.");
    ends_.push_back((ends_.empty() ? positions_.first : ends_.back()) + chunk->rows());
    chunks_.push_back(std::move(*chunk));
  }
}

void FileWindow::read(int64_t position, TupleDesc descriptor, Datum* values, bool* nulls) {
  load_through(position);
  const auto index = std::ranges::upper_bound(ends_, position) - ends_.begin();
  const engine::Chunk& chunk = chunks_[index];
  std::fill_n(nulls, descriptor->natts, true);
  projection_.decode(chunk, chunk.rows() - (ends_[index] - position), descriptor, values, nulls);
}

size_t FileWindow::load_all() {
  load_through(positions_.end() - 1);
  stream_.reset();
  size_t bytes = 0;
  for (const engine::Chunk& chunk : chunks_) {
    for (size_t column = 0; const Field& field : projection_.fields()) {
      bytes += memory_of(chunk[column++], field.type, std::max<size_t>(chunk.rows(), 1));
    }
    bytes += projection_.fields().size() * (kBlockRows - chunk.rows()) * sizeof(int64_t);
  }
  return bytes;
}

}  // namespace tarn
