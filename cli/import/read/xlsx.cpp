// The rows of one sheet of a workbook.
#include <deque>
#include <map>

#include "base/format.h"
#include "base/text.h"
#include "import/read/formats.h"
#include "import/read/grid.h"
#include "import/read/merges.h"
#include "import/read/workbook.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

class SheetRows : public RowSource, XmlHandler {
 public:
  SheetRows(std::shared_ptr<const Workbook> book, const Workbook::Sheet& sheet,
            bool keeps_spaces = false, std::vector<Merge> merges = {})
      : book_(std::move(book)),
        name_(sheet.name),
        keeps_spaces_(keeps_spaces),
        merges_(std::move(merges)),
        part_(book_->zip, sheet.part, *this) {}

  bool next(Record& record) override {
    while (ready_.empty() && part_.parse_block()) continue;
    if (ready_.empty()) return false;
    record.cells.clear();
    record.fault.reset();
    if (ready_.front().number >
        given_.number + 1) {  // one empty row stands for all that are unlisted
      given_.number = record.line = ready_.front().number - 1;
      return true;
    }
    given_ = std::move(ready_.front());
    ready_.pop_front();
    record.line = given_.number;
    record.fault = given_.fault;
    for (const SheetCell& cell : given_.cells) {
      record.cells.resize(std::max(record.cells.size(), cell.column + 1));
      record.cells[cell.column] = {cell.shared.empty() ? cell.own : cell.shared, cell.origin};
    }
    if (!merges_.empty()) repeat_merged(record);
    return true;
  }

  [[nodiscard]] double progress() const override { return part_.progress(); }

  [[nodiscard]] std::vector<std::string> findings() const override {
    std::vector<std::string> found{"xlsx", fmt("sheet {}", excerpt(name_))};
    if (book_->sheets.size() > 1) found.back() += fmt(" of {}", book_->sheets.size());
    if (has_repeated_) found.emplace_back("repeated merged cells in each of their rows");
    if (has_trimmed_) found.emplace_back("left out spaces around values");
    return found;
  }

  // A number that is held as text is often one that the program's locale could not read.
  [[nodiscard]] bool may_have_decimal_commas() const override { return true; }

 private:
  struct SheetCell {
    size_t column = 0;
    Origin origin = Origin::Text;
    std::string own;
    std::string_view shared;
  };
  struct SheetRow {
    int64_t number = 0;
    std::vector<SheetCell> cells;
    std::optional<Fault> fault;
  };

  struct MergedValue {
    int64_t last_row;
    Origin origin;
    std::string text;
  };

  // A number after a row's own first value is no key but an amount, and must count only once.
  void repeat_merged(Record& record) {
    std::vector<Cell>& cells = record.cells;
    std::erase_if(merged_, [&](const auto& entry) { return entry.second.last_row < record.line; });
    if (cells.empty()) return;
    for (const auto& [column, value] : merged_) {
      if (value.origin == Origin::Number && column > given_.cells.front().column) continue;
      cells.resize(std::max(cells.size(), column + 1));
      if (!cells[column].is_empty()) continue;
      cells[column] = {value.text, value.origin};
      has_repeated_ = true;
    }
    for (; next_merge_ < merges_.size() && merges_[next_merge_].first_row <= record.line;
         ++next_merge_) {
      const Merge& merge = merges_[next_merge_];
      const size_t column = merge.column - 1;
      if (merge.first_row < record.line || column >= cells.size() || cells[column].is_empty())
        continue;
      merged_.try_emplace(column, merge.last_row, cells[column].origin,
                          std::string(cells[column].text));
    }
  }

  void start(std::string_view element, Attributes attributes) override {
    value_.start(element);
    if (element == "row") {
      row_ = {static_cast<int64_t>(parse_index(attributes["r"]).value_or(row_.number + 1))};
      next_column_ = 0;
    } else if (element == "c") {
      start_cell(attributes);
    } else if (element == "f") {
      has_formula_ = true;
    }
  }

  void start_cell(Attributes attributes) {
    constexpr size_t kLastColumn = 16'384;
    size_t number = column_of(attributes["r"]);
    if (number == 0) number = next_column_ + 1;
    if (number <= next_column_ || number > kLastColumn) {
      refuse(fmt("the workbook is damaged: row {} has a cell out of place", row_.number));
    }
    next_column_ = number;
    type_ = attributes["t"];
    style_ = parse_index(attributes["s"]).value_or(0);
    has_formula_ = false;
    std::ignore = value_.finish();
  }

  void text(std::string_view piece) override { value_.text(piece); }

  void end(std::string_view element) override {
    value_.end(element);
    if (element == "c" && next_column_ > 0) end_cell();
    if (element == "row")
      ready_.emplace_back(row_.number, std::exchange(row_.cells, {}), row_.fault);
  }

  void end_cell() {
    SheetCell cell{.column = next_column_ - 1, .own = value_.finish()};
    if (cell.own.empty()) {
      if (!has_formula_ || type_ == "str") return;
      row_.fault = {cell.column, "=", "begins a formula whose result the file does not hold",
                    "Open the workbook in a spreadsheet program, and save it again."};
      return;
    }
    if (type_ == "s") {
      cell.shared = trimmed(book_->shared_string(parse_index(cell.own).value_or(SIZE_MAX)));
      cell.own.clear();
    } else if (type_ == "b") {
      cell.own = parse_boolean(cell.own) == true ? "true" : "false";
    } else if (type_.empty() || type_ == "n") {
      static const CellFormat kGeneral;
      const CellFormat& format = style_ < book_->formats.size() ? book_->formats[style_] : kGeneral;
      cell.origin = format.apply(cell.own, book_->epoch);
    } else {
      cell.own = std::string(trimmed(cell.own));
    }
    if (!cell.own.empty() || !cell.shared.empty()) row_.cells.push_back(std::move(cell));
  }

  std::string_view trimmed(std::string_view text) {
    if (keeps_spaces_) return text;
    has_trimmed_ |= trim(text).size() != text.size();
    return trim(text);
  }

  std::shared_ptr<const Workbook> book_;
  std::string name_;
  bool keeps_spaces_;
  std::vector<Merge> merges_;
  size_t next_merge_ = 0;
  std::map<size_t, MergedValue> merged_;  // by column, those that reach the current row
  bool has_trimmed_ = false;
  bool has_repeated_ = false;
  XmlPart part_;
  std::deque<SheetRow> ready_;
  SheetRow given_;

  // What is being parsed:
  SheetRow row_;
  size_t next_column_ = 0;
  std::string type_;
  size_t style_ = 0;
  bool has_formula_ = false;
  RichText value_;
};

// Notes have one value to a row.
enum class SheetContent : uint8_t { Nothing, Notes, Table };

SheetContent content_of(SheetRows rows) {
  constexpr int kRows = 200;
  int filled = 0;
  int wide = 0;
  for (Record record; filled < kRows && wide < 2 && rows.next(record);) {
    const auto values = std::ranges::count(record.cells, false, &Cell::is_empty);
    filled += values > 0 ? 1 : 0;
    wide += values > 1 ? 1 : 0;
  }
  if (wide >= 2 || filled == kRows) return SheetContent::Table;
  return filled > 0 ? SheetContent::Notes : SheetContent::Nothing;
}

const Workbook::Sheet& choose_sheet(const std::shared_ptr<const Workbook>& book,
                                    const std::string& wanted) {
  using Sheet = Workbook::Sheet;
  if (!wanted.empty()) {
    for (const Sheet& sheet : book->sheets) {
      if (ascii_lower(sheet.name) == ascii_lower(wanted)) return sheet;
    }
    const size_t number = parse_index(wanted).value_or(0);
    if (number >= 1 && number <= book->sheets.size()) return book->sheets[number - 1];
    refuse(fmt("it has no sheet {}", excerpt(wanted)),
           fmt("Its sheets are {}.",
               join(book->sheets, ", ", [](const Sheet& sheet) { return excerpt(sheet.name); })));
  }
  std::vector<const Sheet*> best;
  SheetContent most = SheetContent::Notes;
  for (const Sheet& sheet : book->sheets) {
    if (sheet.is_hidden) continue;
    const SheetContent content = content_of(SheetRows(book, sheet));
    if (content > most) best.clear();
    if (content >= most) best.push_back(&sheet);
    most = std::max(most, content);
  }
  if (best.empty()) refuse("it is empty");
  if (best.size() == 1) return *best.front();
  refuse(fmt("several sheets have data: {}",
             join(best, ", ", [](const Sheet* sheet) { return excerpt(sheet->name); })),
         "Choose one with --sheet NAME.");
}

}  // namespace

std::unique_ptr<Reader> read_xlsx(const std::string& path, const ReadOptions& options) {
  const auto book = std::make_shared<const Workbook>(path);
  const Workbook::Sheet& sheet = choose_sheet(book, options.sheet);
  const std::vector<Merge> merges = read_merges(book->zip, sheet.part);
  return read_grid(
      [&] { return std::make_unique<SheetRows>(book, sheet, options.keeps_spaces, merges); },
      Widths::Any, options);
}

}  // namespace tarn::cli::importing
