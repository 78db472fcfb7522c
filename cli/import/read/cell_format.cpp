#include "import/read/cell_format.h"

#include <cmath>

#include "base/format.h"
#include "import/values/words.h"
#include "model/type.h"

namespace tarn::cli::importing {
namespace {

// The first section in lower case, without literals, colours and conditions. [h] becomes H.
std::string placeholders_of(std::string_view code) {
  std::string kept;
  for (size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
    const char c = lower(code[i]);
    if (c == '"' || c == '[') {
      const size_t end = std::min(code.find(c == '"' ? '"' : ']', i + 1), code.size());
      const std::string_view inside = code.substr(i + 1, end - i - 1);
      if (c == '[' && !inside.empty() && inside.find_first_not_of("hmsHMS") == std::string::npos) {
        kept += 'H';
      }
      i = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else {
      kept += c;
    }
  }
  return kept;
}

}  // namespace

CellFormat::CellFormat(int id, std::string_view code) {
  const auto is_in = [&](int first, int last) { return id >= first && id <= last; };
  if (code.empty()) {
    if (is_in(14, 17) || is_in(27, 36) || is_in(50, 58)) shows_ = Shows::Date;
    if (is_in(18, 21) || is_in(32, 35) || id == 45 || id == 47) shows_ = Shows::Time;
    if (id == 22) shows_ = Shows::DateTime;
    if (id == 46) shows_ = Shows::Duration;
    return;
  }
  const std::string parts = placeholders_of(code);
  const auto has = [&](const char* letters) { return parts.find_first_of(letters) != parts.npos; };
  if (parts.contains("general") || parts.contains("standard")) return;
  if (has("H")) {
    shows_ = Shows::Duration;
  } else if (has("hs")) {
    shows_ = has("yd") ? Shows::DateTime : Shows::Time;
  } else if (has("ydm")) {
    shows_ = Shows::Date;
  } else if (code.starts_with("00") && code.find_first_not_of("0\\- ") == code.npos) {
    shows_ = Shows::Code;
    pattern_ = code;
    std::erase(pattern_, '\\');
  }
}

Origin CellFormat::apply(std::string& value, Epoch epoch) const {
  if (shows_ == Shows::Code && apply_code(value)) return Origin::Text;
  if (shows_ != Shows::Number && shows_ != Shows::Code && apply_calendar(value, epoch)) {
    return Origin::Text;
  }
  // Excel stores 19.99 as 19.989999999999998, and works with 15 digits.
  constexpr int kDigits = 15;
  if (Number number; parse_number(value, DecimalMark::Point, number) && !number.is_plain) {
    if (const auto stored = number.to_double()) value = fmt("{:.{}g}", *stored, kDigits);
  }
  return Origin::Number;
}

bool CellFormat::apply_calendar(std::string& value, Epoch epoch) const {
  Number count;
  if (!parse_number(value, DecimalMark::Point, count)) return false;
  const bool is_span =
      shows_ == Shows::Duration || (shows_ == Shows::Time && count.integer_digits() == 0);
  const std::optional<Moment> moment = moment_of(count, is_span ? Epoch::Excel1904 : epoch);
  if (!moment) return false;
  const int64_t days = *moment->days(DateOrder::YearFirst);
  if (is_span) {
    constexpr int64_t kStartOf1904 = -24'107;
    value = format_time(((days - kStartOf1904) * kMicrosPerDay) + moment->micros);
  } else {
    const bool has_time = moment->has_time || shows_ != Shows::Date;
    value = format_date(days, has_time ? format_time(moment->micros) : "");
  }
  return true;
}

bool CellFormat::apply_code(std::string& value) const {
  if (!std::ranges::all_of(value, is_digit)) return false;
  std::string code = pattern_;
  for (auto place = code.rbegin(); place != code.rend() && !value.empty(); ++place) {
    if (*place != '0') continue;
    *place = value.back();
    value.pop_back();
  }
  value += code;
  return true;
}

}  // namespace tarn::cli::importing
