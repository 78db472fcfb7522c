#include "import/read/dialect.h"

#include <map>

#include "import/values/number.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

struct Trial {
  int regular_rows = 0;  // with the commonest number of fields above one
  int longest_run = 0;   // of rows with several fields
  int single_rows = 0;
  int faults = 0;
  bool splits_first = false;
  bool has_only_numbers = true;  // in whole lines, after the first
};

Trial try_dialect(std::string_view head, Dialect dialect, int64_t first_line) {
  constexpr int kRows = 500;
  MemoryStream text(head);
  CsvSplitter splitter(text, dialect);
  Trial trial;
  std::map<size_t, int> widths;
  Record record;
  for (int rows = 0, run = 0; rows < kRows && splitter.next(record);) {
    if (record.line < first_line || trim(record.raw).empty()) continue;
    if (rows++ == 0) {
      trial.splits_first = record.cells.size() > 1;
    } else if (Number number; trial.has_only_numbers) {
      trial.has_only_numbers = parse_number(trim(record.raw), DecimalMark::Comma, number) ||
                               parse_number(trim(record.raw), DecimalMark::Point, number);
    }
    if (record.fault) {
      ++trial.faults;
    } else if (record.cells.size() == 1) {
      ++trial.single_rows;
      run = 0;
    } else {
      trial.longest_run = std::max(trial.longest_run, ++run);
      trial.regular_rows = std::max(trial.regular_rows, ++widths[record.cells.size()]);
    }
  }
  return trial;
}

// A mark within the values can split as many rows as the separator, but it leaves the header whole.
// A bad row or a title must not outweigh that.
bool fits_better(const Trial& one, const Trial& other) {
  const auto [fewer, more] = std::minmax(one.regular_rows, other.regular_rows);
  const bool is_close = fewer * 3 >= more * 2;
  return is_close && one.longest_run != other.longest_run ? one.longest_run > other.longest_run
                                                          : one.regular_rows > other.regular_rows;
}

bool has_backslashes(std::string_view head, Dialect dialect, int64_t first_line) {
  if (!head.contains(std::string{'\\', dialect.quote})) return false;
  const int faults = try_dialect(head, dialect, first_line).faults;
  dialect.has_backslashes = true;
  return try_dialect(head, dialect, first_line).faults < faults;
}

}  // namespace

bool is_separator_line(std::string_view line) {
  return line.size() == 5 && is_word(line.substr(0, 4), "sep=") &&
         static_cast<signed char>(line.back()) > 0;
}

Dialect detect_dialect(std::string_view head, const ReadOptions& options) {
  // Of two that fit equally, the one less usual in text wins: 1,5;2,5 has semicolons.
  std::string candidates = "\t;|,";
  const std::string_view first = head.substr(0, head.find_first_of("\r\n"));
  if (options.format == FileFormat::Tsv) candidates = "\t";
  if (is_separator_line(first)) candidates = first.back();
  if (options.separator) candidates = *options.separator;

  const int64_t first_line = options.header_row.value_or(1);
  Dialect best{kNone, options.quote.value_or('"'), options.has_backslashes.value_or(false),
               options.keeps_spaces};
  Trial best_trial;
  for (Dialect dialect = best; const char separator : candidates) {
    dialect.separator = separator;
    dialect.has_backslashes = false;
    dialect.has_backslashes = options.has_backslashes ? *options.has_backslashes
                                                      : has_backslashes(head, dialect, first_line);
    if (candidates.size() == 1) return dialect;
    const Trial trial = try_dialect(head, dialect, first_line);
    // A file of one column can have commas in its values, but not in its header.
    const bool is_one_column =
        !trial.splits_first &&
        (trial.has_only_numbers || options.header_row.has_value() ||
         (trial.single_rows > trial.regular_rows && trial.regular_rows < 2) ||
         trial.single_rows > 4 * trial.regular_rows);
    if (is_one_column || !fits_better(trial, best_trial)) continue;
    best_trial = trial;
    best = dialect;
  }
  return best;
}

}  // namespace tarn::cli::importing
