#include "pushdown/direct_run.h"

#include "cache/file_blocks.h"
#include "pg/settings.h"

namespace tarn::pushdown {
namespace {

constexpr size_t kMostFiles = 8;
constexpr int64_t kMostBytes = int64_t{8} << 20U;

// A file's zones and blocks take the engine up to three statements. Reading more than this takes
// longer than its own run of the query, and pays only if they are wanted again.
constexpr ptrdiff_t kMostFilesAtFirstUse = 2;
constexpr size_t kMostDecodedAtFirstUse = 48;  // columns of blocks
constexpr size_t kDecodedPerStatement = 12;    // take as long as starting one

std::optional<direct::Answer> run_on(const translate::TranslatedQuery& query,
                                     const TableSource& source, std::vector<direct::Part> parts) {
  return direct::run(
      *query.select, [&](int column) { return source.type_of(column); }, std::move(parts),
      pg::check_for_interrupts);
}

bool has_direct_form(const translate::TranslatedQuery& query, const TableSource& source) {
  const auto is_plain = [&](int column) {
    return !source.type_of(column).is_list && !source.type_of(column).is(Kind::Interval);
  };
  if (!std::ranges::all_of(source.column_numbers(), is_plain)) return false;
  const std::optional<direct::Answer> of_no_rows = run_on(query, source, {});
  return of_no_rows && std::ranges::all_of(query.outputs, [&](const translate::Output& output) {
           return of_no_rows->columns[output.column]->type() == output.codec.type &&
                  (!output.scale_column ||
                   of_no_rows->columns[*output.scale_column]->type().is(Kind::Int32));
         });
}

// For each of the files. Nothing if the blocks are too many.
std::optional<std::vector<cache::FileBlocks>> choose_blocks(const RowsAtHand& rows,
                                                            const Condition& pruning,
                                                            const TableSource& source,
                                                            engine::ColumnReader& reader) {
  int64_t rows_left = settings::direct_rows();
  int64_t bytes_left = kMostBytes;
  if (rows.batch) {
    rows_left -= static_cast<int64_t>(rows.batch->rows());
    bytes_left -= static_cast<int64_t>(rows.batch->memory());
  }
  if (rows_left < 0 || bytes_left < 0) return std::nullopt;
  std::vector<cache::FileBlocks> files;
  for (const auto& [piece, bundle, fields] : rows.files)
    files.emplace_back(reader, bundle, *piece->file(), fields);
  if (std::ranges::count_if(files, &cache::FileBlocks::note_file) > kMostFilesAtFirstUse)
    return std::nullopt;
  for (const auto& [file, blocks] : std::views::zip(rows.files, files)) {
    const auto field_of = [&](int column) { return file.fields[source.place_of(column)].id; };
    if (!blocks.choose(pruning, field_of, rows_left)) return std::nullopt;
    const std::optional<int64_t> bytes = blocks.bytes();
    if (!bytes || *bytes > bytes_left) return std::nullopt;
    rows_left -= blocks.rows();
    bytes_left -= *bytes;
  }
  size_t first_uses = 0;
  for (const cache::FileBlocks& blocks : files) {
    if (const size_t unheard_of = blocks.note_demand())
      first_uses += std::max(unheard_of, kDecodedPerStatement);
  }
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
    if (piece.shows_whole_file()) continue;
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
                                      const TableSource& source, engine::ColumnReader& reader) try {
  if (settings::direct_rows() == 0) return std::nullopt;
  const std::optional<RowsAtHand> rows = source.rows_at_hand(kMostFiles);
  if (!rows || !has_direct_form(query, source)) return std::nullopt;
  const auto chosen = choose_blocks(*rows, query.scans[0].pruning, source, reader);
  if (!chosen) return std::nullopt;

  source.check_files();
  std::vector<direct::Part> parts;
  for (const auto& [file, blocks] : std::views::zip(rows->files, *chosen))
    add_parts(parts, *file.piece, blocks, source);
  if (rows->batch) add_parts(parts, rows->batch, source);
  int64_t rows_read = 0;
  for (const direct::Part& part : parts) rows_read += static_cast<int64_t>(part.rows.count());
  std::optional<direct::Answer> answer = run_on(query, source, std::move(parts));
  if (!answer) return std::nullopt;
  return DirectRun{std::move(*answer), rows_read};
} catch (const engine::EngineError&) {  // which the query itself may be spared
  return std::nullopt;
}

}  // namespace tarn::pushdown
