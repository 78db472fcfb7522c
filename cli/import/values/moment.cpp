#include "import/values/moment.h"

#include <cmath>

#include "base/format.h"
#include "import/values/words.h"
#include "model/type.h"

namespace tarn::cli::importing {
namespace {

constexpr int64_t kDaysPerEra = 146'097;  // of 400 years
constexpr int64_t kFirstMarchTo1970 = 719'468;

// std::chrono's years end at 32767, and PostgreSQL's do not. Both functions count from 1 March.
std::optional<int64_t> days_of(int year, int month, int day) {
  constexpr std::array kLengths{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (month < 1 || month > 12 || day < 1 || day > kLengths[month - 1]) return std::nullopt;
  if (month == 2 && day == 29 && (year % 4 != 0 || (year % 100 == 0 && year % 400 != 0))) {
    return std::nullopt;
  }
  if (month <= 2) --year;
  const int64_t era = (year >= 0 ? year : year - 399) / 400;
  const int64_t years = year - (era * 400);
  const int64_t in_year = (((153 * ((month + 9) % 12)) + 2) / 5) + day - 1;
  return (era * kDaysPerEra) + (years * 365) + (years / 4) - (years / 100) + in_year -
         kFirstMarchTo1970;
}

std::array<int, 3> date_of(int64_t days) {
  days += kFirstMarchTo1970;
  const int64_t era = (days >= 0 ? days : days - kDaysPerEra + 1) / kDaysPerEra;
  const auto in_era = static_cast<int>(days - (era * kDaysPerEra));
  const int years = (in_era - (in_era / 1460) + (in_era / 36'524) - (in_era / 146'096)) / 365;
  const int in_year = in_era - ((365 * years) + (years / 4) - (years / 100));
  const int months = ((5 * in_year) + 2) / 153;
  const int month = ((months + 2) % 12) + 1;
  return {static_cast<int>(years + (era * 400) + (month <= 2 ? 1 : 0)), month,
          in_year - (((153 * months) + 2) / 5) + 1};
}

// As POSIX has it.
int full_year(int two_digits) { return two_digits + (two_digits < 69 ? 2000 : 1900); }

class MomentParser {
 public:
  MomentParser(std::string_view text, Moment& moment) : rest_(text), moment_(moment) {}

  bool parse() {
    moment_ = {};
    if (rest_.size() < 4) return false;
    if (rest_[1] == ':' || rest_[2] == ':') return read_time() && rest_.empty();
    if (!is_digit(rest_.front()) && read_infinity()) return true;
    if (!read_date()) return false;
    if (rest_.empty()) return true;
    if (rest_ != " BC") {
      // The colon is that of a web server's log.
      const auto takes = [&](std::string_view gap) { return take(rest_, gap); };
      constexpr std::array<std::string_view, 4> kGaps{"T", " at ", ", ", ":"};
      if (!std::ranges::any_of(kGaps, takes) && !take_spaces()) return false;
      if (!read_time() || !read_zone()) return false;
    }
    if (moment_.date == Moment::Date::Certain && take(rest_, " BC")) {
      moment_.parts[0] = 1 - moment_.parts[0];
    }
    return rest_.empty();
  }

 private:
  struct Digits {
    int value = 0;
    int count = 0;

    [[nodiscard]] bool is_small() const { return count == 1 || count == 2; }
  };

  Digits read_digits(int most = 8) {
    Digits digits;
    for (; digits.count < most && !rest_.empty() && is_digit(rest_.front()); ++digits.count) {
      digits.value = (digits.value * 10) + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return digits;
  }

  std::string_view read_letters() {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool take_spaces() {
    const size_t before = rest_.size();
    while (take(rest_, " ") || take(rest_, kNoBreakSpace) || take(rest_, kNarrowSpace)) continue;
    return rest_.size() < before;
  }

  // From 1, if the next word is one of the names or its first three or more letters.
  int take_name(std::span<const std::string_view> names) {
    const std::string_view before = rest_;
    const std::string_view word = read_letters();
    for (size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
      if (is_word(word, names[i].substr(0, word.size()))) return static_cast<int>(i + 1);
    }
    rest_ = before;
    return 0;
  }

  int take_month() {
    constexpr std::array<std::string_view, 12> kMonths{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    return take_name(kMonths);
  }

  void skip_weekday() {
    constexpr std::array<std::string_view, 7> kDays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};
    if (take_name(kDays) != 0) skip_gap();
  }

  // What stands around the name of a month.
  void skip_gap() {
    for (const std::string_view mark : {".", ",", "-", "/"}) take(rest_, mark);
    take_spaces();
  }

  void skip_ordinal() {
    std::ignore = take(rest_, "st") || take(rest_, "nd") || take(rest_, "rd") || take(rest_, "th");
  }

  bool read_infinity() {
    if (is_word(rest_, "infinity")) moment_.date = Moment::Date::Infinite;
    if (is_word(rest_, "-infinity")) moment_.date = Moment::Date::NegativeInfinite;
    return moment_.is_infinite();
  }

  bool set_certain(Digits year, int month, Digits day) {
    moment_.date = Moment::Date::Certain;
    moment_.has_short_year = year.count == 2;
    moment_.parts = {year.count == 2 ? full_year(year.value) : year.value, month, day.value};
    return day.is_small() && (year.count == 2 || (year.count >= 4 && year.value > 0));
  }

  bool read_date() {
    if (is_letter(rest_.front())) skip_weekday();
    const Digits first = read_digits();
    if (first.count == 0) return read_named_month_first();
    if (first.count == 8) {
      return set_certain({first.value / 10'000, 4}, first.value / 100 % 100,
                         {first.value % 100, 2});
    }
    if (rest_.size() < 2) return false;
    if (!is_digit(rest_[1])) return read_named_month_after(first);
    const std::string_view separator = rest_.substr(0, 1);
    if (!std::string_view("-/.").contains(separator)) return false;
    rest_.remove_prefix(1);
    const Digits second = read_digits();
    if (!second.is_small() || !take(rest_, separator)) return false;
    const Digits third = read_digits();
    if (first.count >= 4) return set_certain(first, second.value, third);
    moment_.has_short_year = third.count == 2;
    moment_.date = moment_.has_short_year ? Moment::Date::Short : Moment::Date::Unordered;
    moment_.separator = separator.front();
    moment_.parts = {first.value, second.value, third.value};
    if (!first.is_small()) return false;
    if (third.count == 4) return third.value > 0;
    // 1.2.10 is a version.
    return third.count == 2 && (separator != "." || first.count + second.count == 4);
  }

  bool read_named_month_first() {
    const int month = take_month();
    if (month == 0) return false;
    skip_gap();
    const Digits day = read_digits();
    skip_ordinal();
    skip_gap();
    return read_year(month, day);
  }

  bool read_named_month_after(Digits first) {
    skip_ordinal();
    skip_gap();
    const int month = take_month();
    if (month == 0) return false;
    skip_gap();
    return first.count == 4 ? set_certain(first, month, read_digits()) : read_year(month, first);
  }

  bool read_year(int month, Digits day) {
    const Digits year = read_digits();
    return year.count <= 4 && set_certain(year, month, day);
  }

  bool read_time() {
    Digits hour = read_digits(2);
    const bool has_colons = take(rest_, ":");
    const Digits minute = read_digits(2);
    Digits second;
    const bool has_seconds = !has_colons || take(rest_, ":");
    if (has_seconds) second = read_digits(2);
    if (hour.count == 0 || minute.count != 2 || (has_seconds && second.count != 2)) return false;
    if (has_seconds && (take(rest_, ".") || take(rest_, ",")) && !read_fraction()) return false;
    moment_.is_time_terse = hour.count == 1 && !has_seconds;
    if (!rest_.empty() && !read_half_of_day(hour.value)) return false;
    moment_.has_time = true;
    moment_.micros += ((((hour.value * 60) + minute.value) * 60) + second.value) * kMicrosPerSecond;
    return minute.value < 60 && second.value < 60 && moment_.micros <= kMicrosPerDay;
  }

  bool read_fraction() {
    constexpr int kPlaces = 6;
    const Digits fraction = read_digits(kPlaces);
    moment_.micros = static_cast<int64_t>(fraction.value * kPowersOfTen[kPlaces - fraction.count]);
    for (Digits more; (more = read_digits()).count > 0;) moment_.is_cut |= more.value != 0;
    return fraction.count > 0;
  }

  bool read_half_of_day(int& hour) {
    const std::string_view before = rest_;
    take_spaces();
    const std::string_view word = read_letters();
    if (!is_word(word, "am") && !is_word(word, "pm")) {
      rest_ = before;
      return true;
    }
    if (hour > 12) return false;
    hour = (hour % 12) + (is_word(word, "pm") ? 12 : 0);
    moment_.is_time_terse = false;
    return true;
  }

  // Abbreviations such as CST name several zones, and are not taken.
  bool read_zone() {
    if (rest_.empty() || rest_ == " BC") return true;
    take_spaces();
    if (take(rest_, "Z") || take(rest_, "UTC") || take(rest_, "GMT")) moment_.offset = 0;
    const bool is_west = take(rest_, "-");
    if (!is_west && !take(rest_, "+")) return moment_.offset.has_value();
    const Digits hours = read_digits(2);
    int seconds = hours.value * 3600;
    for (const int unit : {60, 1}) {
      const bool has_colon = take(rest_, ":");
      const Digits part = read_digits(2);
      if (part.value >= 60 || (part.count != 2 && (has_colon || part.count != 0))) return false;
      seconds += part.value * unit;
    }
    moment_.offset = is_west ? -seconds : seconds;
    skip_zone_name();
    return hours.count > 0 && hours.value < 16;
  }

  // After an offset, as in Go's "+0100 CET" and JavaScript's "GMT+0100 (Central European Time)".
  void skip_zone_name() {
    const bool is_abbreviation = (rest_.size() == 4 || rest_.size() == 5) && rest_[0] == ' ' &&
                                 std::ranges::all_of(rest_.substr(1), is_letter) &&
                                 (rest_.ends_with('T') || rest_ == " UTC");
    if (is_abbreviation || (rest_.starts_with(" (") && rest_.ends_with("Time)"))) rest_ = {};
  }

  std::string_view rest_;
  Moment& moment_;
};

// Most are written as 2024-03-04, perhaps with 09:05:00. This reads them as MomentParser would.
bool parse_iso(std::string_view text, Moment& moment) {
  const bool has_time = text.size() == 19;
  if ((text.size() != 10 && !has_time) || text[4] != '-' || text[7] != '-') return false;
  bool fits =
      !has_time || ((text[10] == ' ' || text[10] == 'T') && text[13] == ':' && text[16] == ':');
  const auto two_digits = [&](size_t at, int most) {
    const int value = ((text[at] - '0') * 10) + (text[at + 1] - '0');
    fits &= is_digit(text[at]) && is_digit(text[at + 1]) && value <= most;
    return value;
  };
  moment = {.date = Moment::Date::Certain,
            .parts = {(two_digits(0, 99) * 100) + two_digits(2, 99), two_digits(5, 12),
                      two_digits(8, 31)},
            .has_time = has_time};
  if (has_time) {
    moment.micros = ((two_digits(11, 23) * 3600) + (two_digits(14, 59) * 60) + two_digits(17, 59)) *
                    kMicrosPerSecond;
  }
  return fits && moment.parts[0] > 0;
}

std::optional<int64_t> excel_micros(const Number& count, Epoch epoch) {
  constexpr double kMillisPerDay = 86'400'000;
  constexpr double kYear10000 = 2'958'466;
  constexpr int64_t k1900 = -25'569;  // counted back from after its 29 February 1900
  constexpr int64_t k1904 = -24'107;
  const std::optional<double> days = count.to_double();
  if (!days || !(*days >= 0 && *days < kYear10000)) return std::nullopt;
  const bool is_1900 = epoch == Epoch::Excel;
  if (is_1900 && std::floor(*days) == 60) return std::nullopt;
  const int64_t start = is_1900 ? k1900 + (*days < 60 ? 1 : 0) : k1904;
  return (std::llround(*days * kMillisPerDay) * 1000) + (start * kMicrosPerDay);
}

std::optional<int64_t> unix_micros(Number count, Epoch epoch) {
  count.scale -= 6 - (3 * static_cast<int>(epoch));
  if (count.scale > 0) {
    count.length = count.integer_digits();
    count.scale = 0;
  }
  return count.to_integer();
}

}  // namespace

std::optional<int64_t> Moment::days(DateOrder order) const {
  const auto [first, second, third] = parts;
  if (date == Date::Certain) return days_of(first, second, third);
  if (!needs_order()) return std::nullopt;
  if (order == DateOrder::YearFirst) {
    return date == Date::Short ? days_of(full_year(first), second, third) : std::nullopt;
  }
  const int year = date == Date::Short ? full_year(third) : third;
  return order == DateOrder::DayFirst ? days_of(year, second, first) : days_of(year, first, second);
}

bool parse_moment(std::string_view text, Moment& moment) {
  return parse_iso(text, moment) || MomentParser(text, moment).parse();
}

std::optional<Moment> moment_of(const Number& count, Epoch epoch) {
  const bool is_excel = epoch >= Epoch::Excel;
  const auto micros = is_excel ? excel_micros(count, epoch) : unix_micros(count, epoch);
  if (!micros) return std::nullopt;
  const int64_t in_day = ((*micros % kMicrosPerDay) + kMicrosPerDay) % kMicrosPerDay;
  const auto parts = date_of(day_of_micros(*micros));
  // Further out, the unit is surely another.
  if (parts[0] < 1 || parts[0] > 9999) return std::nullopt;
  return Moment{.date = Moment::Date::Certain,
                .parts = parts,
                .has_time = !is_excel || in_day != 0,
                .micros = in_day,
                .offset = is_excel ? std::nullopt : std::optional(0)};
}

std::string format_date(int64_t days, std::string_view time) {
  const auto [year, month, day] = date_of(days);
  return fmt("{:04}-{:02}-{:02}{}{}{}", year > 0 ? year : 1 - year, month, day,
             time.empty() ? "" : " ", time, year > 0 ? "" : " BC");
}

std::string format_time(int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  const std::string time =
      fmt("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  return micros % kMicrosPerSecond == 0 ? time : fmt("{}.{:06}", time, micros % kMicrosPerSecond);
}

}  // namespace tarn::cli::importing
