#include "table/file_read.h"

#include "base/text.h"
#include "sqlgen/literal.h"
#include "sqlgen/parquet.h"
#include "table/file_check.h"
#include "table/file_projection.h"

namespace tarn {
namespace {

// The engine takes any filter that it cannot see into to keep a fifth of the rows.
constexpr int64_t kFilterGuess = 5;

std::vector<bool> hidden_positions(const Piece& piece) {
  std::vector<bool> hidden;
  if (piece.shows_whole_file()) return hidden;
  hidden.resize(piece.ids.size(), false);
  hidden.resize(piece.file()->rows(), true);
  if (!piece.hidden) return hidden;
  for (int64_t start = 0; const Run& run : piece.ids.runs()) {
    piece.hidden->for_each([&](RowId id) { hidden[start + (id - run.first)] = true; }, run);
    start += run.count;
  }
  return hidden;
}

}  // namespace

FileRead::FileRead(std::span<const Piece* const> pieces, TupleDesc descriptor,
                   std::span<const Field> fields, std::shared_ptr<const cache::OpenBundle> bundle)
    : pieces_(bundle ? bundle->bundle->manifest().files.size() : pieces.size()),
      bundle_(std::move(bundle)) {
  engine::RowMask::Hidden hidden(pieces_.size());
  int64_t rows = 0;
  for (const Piece* piece : pieces) {
    const size_t index = bundle_ ? *bundle_->bundle->index_of(*piece->file()) : files_.size();
    files_.push_back(piece->file());
    pieces_[index] = piece;
    hidden[index] = hidden_positions(*piece);
    rows += piece->ids.size();
  }
  if (!std::ranges::all_of(hidden, &std::vector<bool>::empty)) mask_.emplace(std::move(hidden));
  sql_ = bundle_ ? bundle_->read(files_, fields)
                 : sqlgen::read_files(files_, fields, mask_ ? rows * kFilterGuess : rows);

  bool has_default = false;
  std::string outputs;
  for (const Field& field : fields) {
    const bool is_lacking = field.id <= descriptor->natts && !files_[0]->columns.contains(field.id);
    const auto value = is_lacking ? missing_value(descriptor, field.id) : std::nullopt;
    has_default |= value.has_value();
    outputs +=
        fmt("{} AS {}, ", value ? sqlgen::literal(field.type, value) : field.name, field.name);
  }
  if (!has_default && !mask_) return;
  sql_ = fmt("(SELECT {}file_index, file_row_number FROM {} WHERE {})", outputs, sql_,
             mask_ ? mask_->sql() : "true");
}

bool FileRead::read_alike(const DataFile& a, const DataFile& b, std::span<const Field> fields) {
  const auto source_in = [](const DataFile& file, const Field& field) {
    const auto found = file.columns.find(field.id);
    if (found == file.columns.end())
      return std::tuple(false, Type{}, std::optional<OutsideColumn>());
    const FileColumn& column = found->second;
    const bool is_read_as_stored = column.outside || column.type.is_float();
    return std::tuple(true, is_read_as_stored ? column.type : Type{}, column.outside);
  };
  return a.outside_schema == b.outside_schema &&
         std::ranges::all_of(fields, [&](const Field& field) {
           return source_in(a, field) == source_in(b, field);
         });
}

void FileRead::check_files() const {
  for (const DataFile* file : files_) check_file_to_read(*file, bundle_ != nullptr);
}

}  // namespace tarn
