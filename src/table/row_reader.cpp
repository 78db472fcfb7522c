#include "table/row_reader.h"

#include "base/text.h"
#include "pg/engine_host.h"
#include "sqlgen/parquet.h"
#include "table/contents.h"
#include "table/file_check.h"

namespace tarn {

RowReader::Window::Window(const DataFile& file, Run positions, FileProjection projection)
    : file_(file), positions_(positions), projection_(std::move(projection)) {
  check_file(file);
  const std::vector<Field>& fields = projection_.fields();
  stream_ = pg::run_in_engine(std::format(
      "SELECT {} FROM {} WHERE {}", fields.empty() ? "true" : join(fields, ", ", &Field::name),
      sqlgen::read_files(std::array{&file}, fields), sqlgen::at_positions(std::array{positions})));
}

void RowReader::Window::read(int64_t position, Datum* values, bool* nulls) {
  while (ends_.empty() || ends_.back() <= position) {
    std::optional<engine::Chunk> chunk = stream_->next();
    if (!chunk) fail_damaged(file_, "It has fewer rows than the catalog says.");
    ends_.push_back((ends_.empty() ? positions_.first : ends_.back()) + chunk->rows());
    chunks_.push_back(std::move(*chunk));
  }
  const auto index = std::ranges::upper_bound(ends_, position) - ends_.begin();
  const engine::Chunk& chunk = chunks_[index];
  projection_.decode(chunk, chunk.rows() - (ends_[index] - position), values, nulls);
}

void RowReader::read(const Piece& piece, int64_t position, Datum* values, bool* nulls) {
  if (&piece != piece_) {
    window_.reset();
    pack_ = piece.file() != nullptr ? nullptr : load_pack(piece);
    piece_ = &piece;
  }
  if (pack_) {
    pack_->deform(position, descriptor_, values, nulls);
    return;
  }

  const auto in_row_memory = row_memory_.reuse();
  if (!window_ || !window_->contains(position)) {
    if (!attributes_) attributes_ = attributes_of(descriptor_);
    constexpr auto kRows = static_cast<int64_t>(kRowGroupRows);
    window_.emplace(*piece.file(), Run{position - (position % kRows), kRows},
                    FileProjection(descriptor_, *attributes_, *piece.file()));
  }
  std::fill_n(nulls, descriptor_->natts, true);  // for dropped columns
  window_->read(position, values, nulls);
}

}  // namespace tarn
