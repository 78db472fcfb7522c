#include "pushdown/direct_run.h"

#include "cache/file_blocks.h"
#include "pg/settings.h"

namespace tarn::pushdown {
namespace {

// Each takes the engine a statement or two when its blocks are not decoded yet.
constexpr size_t kMostFiles = 8;
constexpr int64_t kMostBytes = int64_t{8} << 20U;
// Decoding more columns of blocks takes longer than the engine's own run, and pays only if they are
// wanted again.
constexpr size_t kMostDecodedAtFirstUse = 48;

bool has_direct_form(const translate::TranslatedQuery& query, const TableSource& source) {
  const auto is_plain = [&](int column) {
    return !source.type_of(column).is_list && !source.type_of(column).is(Kind::Interval);
  };
  if (!std::ranges::all_of(source.column_numbers(), is_plain)) return false;
  const std::optional<direct::Answer> of_no_rows =
      direct::run(*query.select, [&](int column) { return source.type_of(column); }, {});
  return of_no_rows && std::ranges::all_of(query.outputs, [&](const translate::Output& output) {
           return of_no_rows->columns[output.column]->type() == output.codec.type &&
                  (!output.scale_column ||
                   of_no_rows->columns[*output.scale_column]->type().is(Kind::Int32));
         });
}

// For each of the files. Nothing if the blocks are too many.
std::optional<std::vector<cache::FileBlocks>> choose_blocks(const RowsAtHand& rows,
                                                            const Condition& pruning,
                                                            const TableSource& source) {
  int64_t rows_left = settings::direct_rows();
  int64_t bytes_left = kMostBytes;
  if (rows.batch) {
    rows_left -= static_cast<int64_t>(rows.batch->rows());
    bytes_left -= static_cast<int64_t>(rows.batch->memory());
  }
  if (rows_left < 0 || bytes_left < 0) return std::nullopt;
  std::vector<cache::FileBlocks> files;
  for (const auto& [piece, bundle, fields] : rows.files) {
    cache::FileBlocks& blocks = files.emplace_back(bundle, *piece->file(), fields);
    const auto field_of = [&](int column) { return fields[source.place_of(column)].id; };
    if (!blocks.choose(pruning, field_of, rows_left)) return std::nullopt;
    const std::optional<int64_t> bytes = blocks.bytes();
    if (!bytes || *bytes > bytes_left) return std::nullopt;
    rows_left -= blocks.rows();
    bytes_left -= *bytes;
  }
  size_t first_uses = 0;
  for (const cache::FileBlocks& blocks : files) first_uses += blocks.note_demand();
  if (first_uses > kMostDecodedAtFirstUse) return std::nullopt;
  return files;
}

void add_parts(std::vector<direct::Part>& parts, const Piece& piece,
               const cache::FileBlocks& blocks, const TableSource& source) {
  std::vector<cache::FileBlocks::Columns> decoded = blocks.read();
  for (const auto& [block, columns] : std::views::zip(blocks.chosen(), decoded)) {
    const Run positions = cache::positions_of(block, piece.file()->rows());
    direct::Part& part = parts.emplace_back(
        direct::Rows(positions.count, [&source, columns = std::move(columns)](int number) {
          return columns[source.place_of(number)];
        }));
    part.stats = [&blocks, block](int number) { return blocks.stats(block, number); };
    if (!piece.hidden && piece.ids.size() == piece.file()->rows()) continue;
    part.is_deleted = [&piece, first = positions.first](size_t row) {
      const int64_t position = first + static_cast<int64_t>(row);
      return position >= piece.ids.size() || piece.hides(piece.ids.at(position));
    };
  }
}

void add_parts(std::vector<direct::Part>& parts, const std::shared_ptr<const Batch>& batch,
               const TableSource& source) {
  for (const Block& block : batch->blocks()) {
    parts.emplace_back(direct::Rows(block.rows, [&source, &batch, &block](int number) {
      return direct::ColumnPtr(batch, &block.values[source.place_of(number)]);
    }));
  }
}

}  // namespace

std::optional<DirectRun> run_directly(const translate::TranslatedQuery& query,
                                      const TableSource& source) {
  if (settings::direct_rows() == 0) return std::nullopt;
  const std::optional<RowsAtHand> rows = source.rows_at_hand(kMostFiles);
  if (!rows || !has_direct_form(query, source)) return std::nullopt;
  const auto chosen = choose_blocks(*rows, query.scans[0].pruning, source);
  if (!chosen) return std::nullopt;

  source.check_files();
  std::vector<direct::Part> parts;
  for (const auto& [file, blocks] : std::views::zip(rows->files, *chosen))
    add_parts(parts, *file.piece, blocks, source);
  if (rows->batch) add_parts(parts, rows->batch, source);
  int64_t rows_read = 0;
  for (const direct::Part& part : parts) rows_read += static_cast<int64_t>(part.rows.count());
  return direct::run(
             *query.select, [&](int column) { return source.type_of(column); }, std::move(parts))
      .transform([&](direct::Answer answer) { return DirectRun{std::move(answer), rows_read}; });
}

}  // namespace tarn::pushdown
