// Single values, as files and the server write them.
#include <chrono>
#include <cstdlib>

#include "export/server_text.h"
#include "harness.h"
#include "import/plan/names.h"
#include "import/values/converter.h"

namespace tarn::fuzz {
namespace {

using namespace cli::importing;

void check_number(std::string_view input) {
  const std::string text(trim(input));
  for (const DecimalMark mark : {DecimalMark::Point, DecimalMark::Comma}) {
    Number number;
    if (!parse_number(text, mark, number) || number.form != Number::Form::Finite) continue;
    const long double value = std::strtold(number.to_text().c_str(), nullptr);
    char* end = nullptr;
    const long double as_c_reads_it = std::strtold(text.c_str(), &end);
    if (mark == DecimalMark::Point && *end == '\0') require(value == as_c_reads_it);
    if (const auto whole = number.to_integer()) require(value == *whole);
    if (const auto nearest = number.to_double())
      require(*nearest == std::strtod(number.to_text().c_str(), nullptr));
    // The sign takes it past the fast path.
    if (Number other; is_digit(text.front()) && parse_number('+' + text, mark, other))
      require(other.to_text() == number.to_text());
    for (const Epoch epoch : {Epoch::Seconds, Epoch::Nanoseconds, Epoch::Excel, Epoch::Excel1904}) {
      if (const auto moment = moment_of(number, epoch))
        require(moment->days(DateOrder::YearFirst) && moment->micros < kMicrosPerDay);
    }
  }
}

void check_moment(std::string_view input) {
  namespace chrono = std::chrono;
  Moment moment;
  if (!parse_moment(trim(input), moment)) return;
  require(moment.micros >= 0 && moment.micros <= kMicrosPerDay);
  const auto [year, month, day] = moment.parts;
  if (moment.date == Moment::Date::Certain && std::abs(year) < 30'000) {
    const auto date = chrono::year(year) / month / day;
    const auto days = moment.days(DateOrder::DayFirst);
    require(date.ok() ? days == chrono::sys_days(date).time_since_epoch().count() : !days);
  }
  for (const DateOrder order : kDateOrders) {
    const auto days = moment.days(order);
    if (!days || std::abs(year) > 9'000'000) continue;  // past any date of PostgreSQL's
    Moment again;
    require(parse_moment(format_date(*days, format_time(moment.micros)), again));
    require(again.days(order) == days && again.micros == moment.micros);
  }
}

// A type as --type names it, and a cell. Both of COPY's formats must take the same values.
void check_cell(std::string_view input) {
  const ColumnType type = ColumnType::named(take_part(input));
  const Cell cell{input, Origin::Bare};
  Converter converter(type, false, {.order = DateOrder::DayFirst}, Nulls());
  CopyWriter binary(CopyFormat::Binary, 1);
  CopyWriter lines(CopyFormat::Text, 1);
  const bool is_taken = converter.add(cell, binary);
  require(converter.add(cell, lines) == is_taken);
  if (!is_taken) return require(!converter.objection().empty() && lines.bytes().empty());
  require(lines.bytes().find_first_of("\t\r\n") == lines.bytes().size() - 1);
}

Seeds cell_seeds() {
  return {"numeric(9, 2)\0-1,234.5"s,
          "timestamptz(3)\0Mar 4, 2024 9:05 pm +01"s,
          "varchar(3)\0a\tb"s,
          "uuid\0a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"s,
          "bool\0Yes"s,
          "int2\0(32768)"s,
          "real\0-inf"s,
          "date\0-infinity"s,
          "jsonb\0[1]"s,
          "time\0 24:00"s};
}

void check_column_names(std::string_view input) {
  std::vector<std::string> labels;
  constexpr size_t kMostLabels = 20;
  while (!input.empty() && labels.size() < kMostLabels) labels.push_back(take_part(input));
  const std::vector<std::string> names = column_names(labels);
  for (const std::string& name : names) {
    require(!name.empty() && name.size() <= 63 && is_utf8(name));
    require(std::ranges::count(names, name) == 1);
  }
  for (const std::string& label : labels) require(is_utf8(excerpt(label)));
}

// A kind, and a value as the server prints it for export.
void check_printed(std::string_view input) {
  using cli::exporting::append_printed;
  const auto kind = static_cast<Kind>(take_byte(input) % (static_cast<int>(Kind::Blob) + 1));
  if (kind == Kind::Interval) return;  // it is exported as text
  for (const bool is_list : {false, true}) {
    Column column({kind, 9, 2, is_list});
    const auto is_taken = attempt<std::exception>([&] { return append_printed(column, input); });
    require(column.size() == (is_taken == true ? 1U : 0U));
  }
  std::string array = "{NULL,\"";
  for (const char c : input) array += c == '"' || c == '\\' ? "\\"s + c : std::string(1, c);
  Column texts({.kind = Kind::Text, .is_list = true});
  require(append_printed(texts, array + "\"}") && texts.elements().size() == 2);
  require(texts.elements().is_null(0) && texts.elements().string(1) == input);
}

Seeds printed_seeds() {
  const auto seed = [](Kind kind, const char* text) {
    return static_cast<char>(kind) + ""s + text;
  };
  return {seed(Kind::Decimal, "{1.50,NULL,NaN}"), seed(Kind::Blob, R"({"\\x00ff"})"),
          seed(Kind::TimestampTz, "0044-03-15 12:00:00.5+00:53:28 BC"),
          seed(Kind::Date, "infinity"), seed(Kind::Date, "2024-02-30")};
}

const Registration kValues{
    {"number", check_number,
     [] {
       return Seeds{"1,234.50", "(€ 1.234,5)", "12,34,567",           "-1.5e-300",
                    "45000.25", "$ -",         "9223372036854775807", "192.168.100.200"};
     }},
    {"moment", check_moment,
     [] {
       return Seeds{"2024-02-29 23:59:59", "Mon, 4th March 24 at 9:05 PM",
                    "03/04/2024 1:30",     "20240304T090500.1234567Z",
                    "0044-03-15 BC",       "04/Mar/2024:09:05:00 +0100 CET"};
     }},
    {"cell", check_cell, cell_seeds},
    {"column_names", check_column_names,
     [] { return Seeds{"Order ID\0orderId\0HTTPStatus %\0\0xmin\0ﬁn é"s, std::string(70, 'a')}; }},
    {"printed", check_printed, printed_seeds},
};

}  // namespace
}  // namespace tarn::fuzz
