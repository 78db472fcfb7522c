#include "import/flags.h"

#include <filesystem>

#include "base/format.h"
#include "base/text.h"
#include "common/encoding.h"
#include "import/read/csv.h"
#include "import/read/input.h"
#include "output/messages.h"

namespace tarn::cli::importing {
namespace {

// `words` are in the order of the enumeration.
template <typename Choice>
Choice one_of(std::string_view flag, const std::string& given,
              std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, ascii_lower(given));
  if (found == words.end())
    misuse(fmt("{} takes one of {}, not \"{}\"", flag, join(words, ", "), given));
  return static_cast<Choice>(found - words.begin());
}

template <typename Parse>
auto by_column(const std::vector<std::string>& given, Parse parse) {
  ByColumn<decltype(parse(""))> values;
  for (const std::string& text : given) {
    const size_t equals = text.rfind('=');
    values.insert_or_assign(equals == std::string::npos ? "" : text.substr(0, equals),
                            parse(text.substr(equals + 1)));
  }
  return values;
}

std::optional<char> character(std::string_view flag, const std::string& given) {
  if (given.empty()) return std::nullopt;
  if (given == "none") return kNone;
  if (given == "tab" || given == "\\t") return '\t';
  if (given.size() > 1 || given == "\r" || static_cast<signed char>(given[0]) < 0) {
    misuse(fmt("{} takes one ASCII character, tab or none", flag));
  }
  return given[0];
}

std::optional<int64_t> row_count(std::string_view flag, const std::string& given, int least) {
  if (given.empty()) return std::nullopt;
  const std::optional<int> number = parse_int(given, least, INT32_MAX);
  if (!number) misuse(fmt("{} takes a whole number of at least {}", flag, least));
  return number;
}

db::TableName table_named(const std::vector<std::string>& operands) {
  const std::string& last = operands.back();
  std::error_code unseen;
  const bool is_file =
      last == "-" || (format_named_by(last) && std::filesystem::exists(last, unseen));
  if (operands.size() < 2 || is_file)
    misuse("name the table after the files: tarn import FILE... TABLE");
  return db::TableName::parse(last);
}

}  // namespace

std::vector<Option> Flags::options() {
  ReadOptions& read = plain_.read;
  PlanOptions& plan = plain_.plan;
  return plain_.target.options_and({
      plain_.target.user_option(),
      {"operands", "FILE... TABLE",
       "Files, folders or - for standard input; then the table to create or append to", &operands_,
       true},
      {"--dry-run", "", "Check every row and print the SQL, but change nothing",
       &plain_.is_dry_run},
      {"--rejects", "FILE", "Set bad rows aside there, and load the rest", &plain_.rejects},
      {"--time-column", "COLUMN", "Make a chronotable, partitioned by this column",
       &plan.time_column},
      {"--chunk-interval", "INTERVAL", "The width of its chunks", &plain_.chunk_interval},
      {"--format", "FORMAT", "csv, tsv, json, parquet or xlsx", &format_},
      {"--encoding", "NAME", "Such as windows-1250", &read.encoding},
      {"--separator", "CHAR", "A character, tab or none", &separator_},
      {"--quote", "CHAR", "A character or none", &quote_},
      {"--escape", "STYLE", "How a quote is written within quotes: doubled or backslash", &escape_},
      {"--sheet", "NAME", "A workbook's sheet, or its number", &read.sheet},
      {"--header-row", "N", "The line that names the columns", &header_row_},
      {"--no-header", "", "There is no such line", &has_no_header_},
      {"--data-row", "N", "The first line of data", &data_row_},
      {"--footer-rows", "N", "Leave out this many rows at the end", &footer_rows_},
      {"--ragged", "", "Rows may leave off their last fields", &read.is_ragged},
      {"--keep-spaces", "", "Keep the spaces around text without quotes", &read.keeps_spaces},
      {"--type", "[COLUMN=]TYPE", "The type of a column, or of all others", &types_},
      {"--rename", "OLD=NEW", "Give a column another name", &renames_},
      {"--ignore", "COLUMN", "Leave out a column", &plan.ignored},
      {"--null", "TEXT", "What stands for NULL, in place of NA, NULL and the like", &plain_.nulls},
      {"--decimal", "[COLUMN=]MARK", "point or comma", &marks_},
      {"--date-order", "[COLUMN=]ORDER", "dmy, mdy or ymd", &orders_},
      {"--epoch", "COLUMN=UNIT", "Its numbers are times: s, ms, us, ns, excel or excel1904",
       &epochs_},
      {"--timezone", "ZONE", "The zone of times that name none; they become timestamptz",
       &plan.zone},
  });
}

ReadOptions Flags::read_options() const {
  ReadOptions read = plain_.read;
  if (!format_.empty()) {
    read.format = one_of<FileFormat>("--format", format_ == "jsonl" ? "json" : format_,
                                     {"csv", "tsv", "json", "parquet", "xlsx"});
  }
  if (!escape_.empty())
    read.has_backslashes = one_of<bool>("--escape", escape_, {"doubled", "backslash"});
  read.separator = character("--separator", separator_);
  read.quote = character("--quote", quote_);
  if (read.separator == read.quote.value_or('"') && read.separator != kNone) {
    misuse("the separator cannot also be the quote");
  }
  if (read.quote == '\\') misuse("--quote cannot be a backslash");
  read.has_header = !has_no_header_;
  read.header_row = row_count("--header-row", header_row_, 1);
  read.data_row =
      row_count("--data-row", data_row_,
                static_cast<int>(std::min<int64_t>(read.header_row.value_or(0) + 1, INT32_MAX)));
  read.footer_rows = row_count("--footer-rows", footer_rows_, 0);
  if (read.header_row && has_no_header_) misuse("--header-row and --no-header exclude each other");
  return read;
}

PlanOptions Flags::plan_options() const {
  PlanOptions plan = plain_.plan;
  plan.is_by_position = has_no_header_;
  plan.has_given_zone = !plan.zone.empty();
  plan.types = by_column(types_, ColumnType::named);
  plan.renames = by_column(renames_, [](const std::string& name) { return name; });
  plan.marks = by_column(marks_, [](const std::string& word) {
    return one_of<DecimalMark>("--decimal",
                               word == "."   ? "point"
                               : word == "," ? "comma"
                                             : word,
                               {"point", "comma"});
  });
  plan.orders = by_column(orders_, [](const std::string& word) {
    return one_of<DateOrder>("--date-order", word, {"dmy", "mdy", "ymd"});
  });
  plan.epochs = by_column(epochs_, [](const std::string& word) {
    return one_of<Epoch>("--epoch", word, {"s", "ms", "us", "ns", "excel", "excel1904"});
  });
  if (plan.epochs.contains("")) misuse("--epoch takes COLUMN=UNIT");
  for (const auto& [from, to] : plan.renames) {
    if (from.empty() || to.empty()) misuse("--rename takes OLD=NEW");
  }
  return plan;
}

Request Flags::request() const {
  Request request = plain_;
  request.table = table_named(operands_);
  request.paths.assign(operands_.begin(), operands_.end() - 1);
  request.read = read_options();
  request.plan = plan_options();
  if (!request.chunk_interval.empty() && request.plan.time_column.empty()) {
    misuse("--chunk-interval needs --time-column");
  }
  if (std::ranges::count(request.paths, "-") > 1) misuse("standard input can be read only once");
  return request;
}

}  // namespace tarn::cli::importing
