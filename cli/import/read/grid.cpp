#include "import/read/grid.h"

#include "base/format.h"
#include "base/text.h"
#include "import/read/footer.h"
#include "import/read/header.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

bool is_blank(const Record& record) {
  return !record.fault && std::ranges::none_of(record.cells, is_filled);
}

std::vector<SampleRow> sample_rows(RowSource& rows, int64_t first_line) {
  constexpr size_t kRows = 300;
  constexpr size_t kLongestCell = 1000;
  std::vector<SampleRow> sample;
  bool follows_gap = false;
  for (Record record; sample.size() < kRows && rows.next(record);) {
    if (record.line < first_line) continue;
    if (is_blank(record)) {
      follows_gap = true;
      continue;
    }
    if (record.cells.size() > 16 * kMostColumns)
      refuse(fmt("line {} has too many fields", record.line));
    SampleRow& row = sample.emplace_back(record.line, std::exchange(follows_gap, false));
    row.fault = record.fault;
    for (const Cell& cell : record.cells) row.cells.emplace_back(cell.text.substr(0, kLongestCell));
  }
  return sample;
}

class GridReader : public Reader {
 public:
  GridReader(const OpenRows& open, Widths widths, const ReadOptions& options)
      : widths_(widths), options_(options) {
    const int64_t first =
        options.header_row.value_or(options.has_header ? 1 : options.data_row.value_or(1));
    const std::vector<SampleRow> sample = sample_rows(*open(), first);
    if (sample.empty()) {
      if (first > 1) refuse(fmt("it has nothing from line {} on", first));
      rows_ = open();
      return;
    }
    std::span<const SampleRow> body = sample;
    if (options.has_header) {
      if (options.header_row && sample[0].line != first)
        refuse(fmt("no row starts on line {}", first));
      const size_t header = options.header_row ? 0 : find_header(sample);
      take_header(sample[header]);
      body = body.subspan(header + 1);
      check_start(body);
    } else {
      fields_.resize(least_cells_ = sample[0].cells.size());
    }
    first_line_ = std::max(header_line_ + 1, options.data_row.value_or(1));
    allow_trailing_separators(body);
    if (options.footer_rows > 0) rows_left_ = count_rows(*open()) - *options.footer_rows;
    rows_ = open();
  }

  bool next(Record& record) override {
    for (bool follows_gap = false; rows_->next(record);) {
      if (is_blank(record)) {
        follows_gap = true;
      } else if (record.line < first_line_) {
        if (record.line != header_line_) note_left_out(record, above_);
      } else if (rows_left_-- <= 0) {
        note_left_out(record, below_);
      } else if (repeats_header(record)) {
        ++repeated_headers_;
      } else {
        gaps_ += follows_gap && has_rows_ ? 1 : 0;
        has_rows_ = true;
        if (!record.fault) fit(record);
        if (!record.fault) footer_.see(record, follows_gap, fields_.size());
        return true;
      }
    }
    if (!options_.footer_rows) footer_.check();
    return false;
  }

  [[nodiscard]] double progress() const override { return rows_->progress(); }
  [[nodiscard]] bool may_have_decimal_commas() const override {
    return rows_->may_have_decimal_commas();
  }

  [[nodiscard]] std::vector<std::string> findings() const override {
    if (fields_.empty()) return {"empty"};
    std::vector<std::string> found = rows_->findings();
    found.push_back(header_line_ > 0 ? fmt("header on line {}", header_line_) : "no header");
    for (const LeftOut* rows : {&above_, &below_}) {
      if (rows->count == 0) continue;
      found.push_back(fmt("left out {}{}", rows->first,
                          rows->count > 1 ? fmt(" and {} more", rows->count - 1) : ""));
    }
    if (repeated_headers_ > 0) found.emplace_back("left out repeats of the header");
    if (gaps_ > 0) found.emplace_back("left out empty rows");
    return found;
  }

 private:
  struct LeftOut {
    int64_t count = 0;
    std::string first;
  };

  static void note_left_out(const Record& record, LeftOut& rows) {
    if (rows.count++ > 0) return;
    const auto cell = std::ranges::find_if(record.cells, is_filled);
    rows.first = fmt("line {} ({})", record.line,
                     excerpt(cell != record.cells.end() ? cell->text : record.raw));
  }

  void take_header(const SampleRow& row) {
    if (row.fault) {
      refuse(fmt("line {}: {} {}", row.line, excerpt(row.fault->value), row.fault->objection),
             row.fault->hint);
    }
    header_line_ = row.line;
    for (const std::string& cell : row.cells) {
      if (cell.contains('\0')) refuse("it is not text", "Name its --format or its --encoding.");
      fields_.push_back({std::string(trim(cell))});
      if (!fields_.back().label.empty()) least_cells_ = fields_.size();
    }
  }

  void check_start(std::span<const SampleRow> body) const {
    if (options_.data_row || !starts_with_labels(body)) return;
    const int64_t line = body[0].line;
    refuse(
        fmt("line {} looks like units or more of the header, not data: {}", line,
            excerpt(join(body[0].cells, " "))),
        fmt("Pass --data-row {} to leave it out, --data-row {} to load it, or --header-row {} if "
            "it names the columns.",
            body[1].line, line, line));
  }

  // Only if all rows have them. In one row, an extra empty field is what a stray separator leaves.
  void allow_trailing_separators(std::span<const SampleRow> body) {
    const auto has_one = [&](const SampleRow& row) {
      return row.cells.size() == fields_.size() + 1 && trim(row.cells.back()).empty();
    };
    const size_t count = std::ranges::count_if(body, has_one);
    has_trailing_separator_ =
        count > 1 ? count * 10 >= body.size() * 9 : body.size() == 1 && count == 1;
  }

  [[nodiscard]] int64_t count_rows(RowSource& rows) const {
    int64_t count = 0;
    for (Record record; rows.next(record);) {
      count += record.line >= first_line_ && !is_blank(record) ? 1 : 0;
    }
    return count;
  }

  // As in files that were joined by cat, each with its own header and perhaps its own mark.
  [[nodiscard]] bool repeats_header(const Record& record) const {
    if (header_line_ == 0 || least_cells_ < 2 || record.cells.size() < least_cells_) return false;
    for (size_t i = least_cells_; i-- > 0;) {
      std::string_view text = record.cells[i].text;
      if (i == 0 && take(text, "\uFEFF") && take(text, "\"")) text = text.substr(0, text.find('"'));
      if (trim(text) != fields_[i].label) return false;
    }
    return true;
  }

  void fit(Record& record) {
    std::vector<Cell>& cells = record.cells;
    if (widths_ == Widths::Any) {
      if (cells.size() > fields_.size()) fields_.resize(cells.size());
      return;
    }
    const size_t found = cells.size();
    if (has_trailing_separator_ || options_.is_ragged) {
      const size_t least =
          options_.is_ragged ? fields_.size() : std::max(found - 1, fields_.size());
      while (cells.size() > least && !is_filled(cells.back())) cells.pop_back();
    }
    const bool is_short = cells.size() < least_cells_ && !options_.is_ragged;
    if (!is_short && cells.size() <= fields_.size()) return;
    record.fault = {
        .value = std::string(record.raw),
        .objection = fmt("has {} field{}, not {}", found, found == 1 ? "" : "s", fields_.size()),
        .hint = is_short ? "Pass --footer-rows for notes below the table, or --ragged if rows "
                           "leave off their empty fields."
                         : "A value with a separator needs quotes. If the header or the separator "
                           "is misjudged, pass --header-row or --separator."};
  }

  Widths widths_;
  ReadOptions options_;
  std::unique_ptr<RowSource> rows_;
  int64_t header_line_ = 0;
  int64_t first_line_ = 1;
  int64_t rows_left_ = INT64_MAX;
  size_t least_cells_ = 0;
  bool has_trailing_separator_ = false;
  bool has_rows_ = false;
  FooterWatch footer_;
  LeftOut above_;
  LeftOut below_;
  int64_t repeated_headers_ = 0;
  int64_t gaps_ = 0;
};

}  // namespace

std::unique_ptr<Reader> read_grid(const OpenRows& open, Widths widths, const ReadOptions& options) {
  return std::make_unique<GridReader>(open, widths, options);
}

}  // namespace tarn::cli::importing
