#include "import/read/header.h"

#include <ranges>

#include "base/format.h"
#include "import/values/moment.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

enum class Look : uint8_t { Empty, Missing, Words, Number, Moment, Boolean };

Look look_of(std::string_view text) {
  text = trim(text);
  if (text.empty()) return Look::Empty;
  if (is_missing_marker(text)) return Look::Missing;
  if (Number number; parse_number(text, DecimalMark::Point, number) ||
                     parse_number(text, DecimalMark::Comma, number)) {
    return number.form == Number::Form::Finite ? Look::Number : Look::Missing;
  }
  if (Moment moment; parse_moment(text, moment)) return Look::Moment;
  return is_word(text, "true") || is_word(text, "false") ? Look::Boolean : Look::Words;
}

// Each column's commonest look, but Words only if they outnumber it.
std::vector<Look> looks_of_columns(std::span<const SampleRow> rows) {
  std::vector<std::array<int, 6>> counts;
  for (const SampleRow& row : rows) {
    counts.resize(std::max(counts.size(), row.cells.size()));
    for (size_t i = 0; i < row.cells.size(); ++i) {
      ++counts[i][std::to_underlying(look_of(row.cells[i]))];
    }
  }
  std::vector<Look> looks;
  for (const auto& count : counts) {
    const auto* most = std::max_element(count.rbegin(), count.rend() - 2).base() - 1;
    looks.push_back(*most == 0 ? Look::Empty : static_cast<Look>(most - count.begin()));
  }
  return looks;
}

// As 2021, 2022, 2023 or 2020, 2015, 2010 head the columns of a report.
bool has_run_of_years(const SampleRow& row) {
  std::vector<int64_t> years;
  for (const std::string& cell : row.cells) {
    Number number;
    if (!parse_number(trim(cell), DecimalMark::Point, number)) continue;
    years.push_back(number.is_plain ? number.to_integer().value_or(0) : 0);
    if (years.back() < 1800 || years.back() > 2100) return false;
  }
  const auto breaks_run = [&](int64_t year, int64_t next) {
    return next - year != years[1] - years[0];
  };
  if (years.size() < 2 || std::ranges::adjacent_find(years, breaks_run) != years.end())
    return false;
  const int64_t step = std::abs(years[1] - years[0]);
  return step == 1 || (years.size() > 2 && step > 0);
}

struct RowShape {
  int filled = 0;
  size_t reach = 0;  // to its last filled cell
  int words = 0;
  int values = 0;  // cells like the later ones of a column that is not text
  int labels = 0;  // and those that are unlike them

  RowShape(const SampleRow& row, std::span<const Look> columns) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const Look look = look_of(row.cells[i]);
      filled += look != Look::Empty ? 1 : 0;
      reach = look != Look::Empty ? i + 1 : reach;
      words += look == Look::Words ? 1 : 0;
      if (i < columns.size() && columns[i] > Look::Words && look >= Look::Words) {
        ++(look == columns[i] ? values : labels);
      }
    }
  }
};

// Such as "# Exported: today" and "Account:,12345".
bool is_remark(const SampleRow& row, const RowShape& shape, size_t usual_cells) {
  if (row.cells.empty() || row.fault) return true;
  const std::string_view first = trim(row.cells.front());
  if (first.starts_with('#') && row.cells.size() < usual_cells) return true;
  const bool is_key = first.ends_with(':') && shape.filled <= 2;
  return is_key && !(shape.filled == 2 && trim(row.cells[1]).ends_with(':'));
}

[[noreturn]] void refuse_either(const SampleRow& one, const SampleRow& other, const char* doubt) {
  refuse(fmt("line {} or line {} could be the header: {}", one.line, other.line, doubt),
         fmt("Pass --header-row {} or --header-row {}.", one.line, other.line));
}

// Whether the row right below a likely header is data, though it has more words.
bool is_first_of_data(const SampleRow& header, const SampleRow& row,
                      std::span<const Look> columns) {
  const RowShape above(header, columns);
  const RowShape below(row, columns);
  if (above.filled == 1 || below.labels > above.labels) return false;
  // A title mostly ends early, and pandas omits the first name.
  const bool ends_early = above.reach < below.reach;
  if (!ends_early && (below.labels == 0 || trim(header.cells[0]).empty())) return true;
  const auto is_typed = [](Look look) { return look > Look::Words; };
  if (ends_early && std::ranges::any_of(columns, is_typed)) return false;
  refuse_either(header, row, "the first is a title, or omits a name");
}

// A few figures above a table are its summary. More, or the same columns again, are data.
void check_left_out(std::span<const SampleRow> table, const SampleRow& next_header) {
  constexpr size_t kLongestSummary = 12;
  const auto recurs = [&](const std::string& name) {
    return name.empty() || std::ranges::contains(next_header.cells, name);
  };
  if (table.size() > kLongestSummary || std::ranges::all_of(table.front().cells, recurs)) {
    refuse_either(table.front(), next_header, "each has a table below it");
  }
}

template <typename Measure>
auto median_of(std::span<const SampleRow> rows, Measure measure) {
  auto measures = rows | std::views::transform(measure) | std::ranges::to<std::vector>();
  std::ranges::sort(measures);
  return measures[measures.size() / 2];
}

}  // namespace

size_t find_header(std::span<const SampleRow> rows) {
  constexpr size_t kMostTitleRows = 100;
  if (rows.size() == 1 && !rows[0].fault && has_run_of_years(rows[0])) return 0;
  const std::span<const SampleRow> later = rows.subspan(rows.size() / 2);
  const std::vector<Look> columns = looks_of_columns(later);
  const int usual = median_of(later, [](const SampleRow& row) { return RowShape(row, {}).filled; });
  const size_t usual_cells =
      median_of(later, [](const SampleRow& row) { return row.cells.size(); });

  std::optional<size_t> header;
  std::pair<int, int> best;
  int fullest_data = 0;
  for (size_t i = 0; i < std::min(rows.size(), kMostTitleRows); ++i) {
    const RowShape shape(rows[i], columns);
    if (is_remark(rows[i], shape, usual_cells)) continue;
    const bool has_years = !(header && best.first >= shape.filled) && has_run_of_years(rows[i]);
    if (shape.values > 0 && !has_years) {
      fullest_data = std::max(fullest_data, shape.filled);
      continue;
    }
    const std::pair score(shape.filled, shape.words);
    if (shape.filled * 2 <= usual || shape.filled <= fullest_data || score <= best) continue;
    const bool is_next = header == i - 1 && !rows[i].follows_gap && !has_years;
    if (is_next && is_first_of_data(rows[i - 1], rows[i], columns)) continue;
    // A header may leave a column without a name, so a fuller row needs a second reason.
    const bool is_above_gap =
        header && rows[i].follows_gap && shape.filled > best.first && fullest_data == 0;
    const bool is_title = header && best.first == 1 && rows[*header].cells.size() == 1;
    if (header && shape.labels == 0 && !has_years && !is_above_gap && !is_title) continue;
    if (header && fullest_data > 1 && best.first > 1 && i > *header + 1) {
      check_left_out(rows.subspan(*header, i - *header), rows[i]);
    }
    header = i;
    best = score;
  }
  if (header) return *header;
  const auto first = std::ranges::find_if(rows, [&](const SampleRow& row) {
    return row.fault || RowShape(row, {}).filled * 2 > usual;
  });
  if (first->fault) return first - rows.begin();  // whose fault says more
  refuse(fmt("line {} looks like data, and no line above it like a header", first->line),
         fmt("Pass --no-header, or --header-row {} if it does name the columns.", first->line));
}

bool starts_with_labels(std::span<const SampleRow> body) {
  if (body.size() < 2 || body.front().fault) return false;
  const std::vector<Look> columns = looks_of_columns(body.subspan(1));
  const RowShape first(body.front(), columns);
  if (columns.size() < 2 || first.values > 0 || first.labels == 0) return false;
  if (first.labels == 1 && first.words > 1) return false;  // one odd value in a row of data
  return std::ranges::none_of(body.subspan(1, body.size() / 2), [&](const SampleRow& row) {
    return RowShape(row, columns).labels > 0;
  });
}

}  // namespace tarn::cli::importing
