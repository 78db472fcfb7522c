#include "import/read/footer.h"

#include <cmath>
#include <ranges>

#include "base/format.h"
#include "import/values/number.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

bool is_total_label(std::string_view text) {
  constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "total result", "total général", "total general", "sum",
       "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "totale", "totaal", "suma"});
  if (!is_letter(text.front())) return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  return is_one_of(text, kLabels);
}

// So does "Total Recall", which is why the numbers must bear it out.
bool mentions_total(std::string_view text) {
  return std::ranges::any_of(text | std::views::split(' '), [](const auto& word) {
    return !word.empty() && is_total_label(std::string_view(word));
  });
}

bool starts_a_note(std::string_view text) {
  constexpr auto kLabels =
      std::to_array<std::string_view>({"source", "sources", "note", "notes", "quelle", "fuente"});
  return text.starts_with('*') ||
         (text.contains(':') && is_one_of(trim(text.substr(0, text.find(':'))), kLabels));
}

bool are_figures(std::span<const Cell> cells) {
  const auto is_figure = [](const Cell& cell) {
    std::string_view text = trim(cell.text);
    if (text.ends_with('%')) text = trim(text.substr(0, text.size() - 1));
    Number number;
    return text.empty() || is_missing_marker(text) ||
           parse_number(text, DecimalMark::Point, number) ||
           parse_number(text, DecimalMark::Comma, number);
  };
  return std::ranges::any_of(cells, is_filled) && std::ranges::all_of(cells, is_figure);
}

}  // namespace

void FooterWatch::see(const Record& record, bool follows_gap, size_t columns) {
  const auto first = std::ranges::find_if(record.cells, is_filled);
  const std::span<const Cell> others(first + 1, record.cells.end());
  const size_t margin = first - record.cells.begin();
  const bool is_sum =
      adds_up(record.cells) &&
      (mentions_total(first->text) || (margin > widest_margin_ && are_figures(record.cells)));
  widest_margin_ = std::max(widest_margin_, margin);
  // Where many rows say "Total", it is a value like any other.
  const bool says_total = is_total_label(first->text) && are_figures(others) && ++totals_ == 1;
  const bool is_note = columns > 2 && std::ranges::none_of(others, is_filled) &&
                       (follows_gap || rows_ > 0 || starts_a_note(first->text)) &&
                       std::ranges::any_of(first->text, is_letter);
  if (!is_note && !is_sum && !says_total) {
    rows_ = 0;
  } else if (rows_++ == 0) {
    complaint_ = fmt("line {} looks like {}, not data: {}", record.line,
                     is_note ? "a note below the table" : "a row of totals", excerpt(first->text));
  }
}

// Whether a cell is the sum of those above it. Only a report has one, and a report is short.
bool FooterWatch::adds_up(std::span<const Cell> cells) {
  constexpr size_t kMostCells = 200'000;
  constexpr double kRounding = 1e-10;
  summed_cells_ += cells.size();
  if (summed_cells_ > kMostCells) return false;
  sums_.resize(std::max(sums_.size(), cells.size()));
  bool does = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    for (const DecimalMark mark : {DecimalMark::Point, DecimalMark::Comma}) {
      Number number;
      if (!parse_number(trim(cells[i].text), mark, number) || number.length == 0) continue;
      const double value = number.to_double().value_or(0);
      Sum& sum = sums_[i][std::to_underlying(mark)];
      does |= sum.terms++ >= 2 && std::abs(value - sum.total) < std::abs(value) * kRounding;
      sum.total += value;
    }
  }
  return does;
}

void FooterWatch::check() const {
  if (rows_ == 0) return;
  refuse(complaint_, fmt("Pass --footer-rows {} to leave out the end of the file, or "
                         "--footer-rows 0 to load it.",
                         rows_));
}

}  // namespace tarn::cli::importing
