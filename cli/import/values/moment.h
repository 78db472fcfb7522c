// Dates and times as people and programs write them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "import/values/number.h"

namespace tarn::cli::importing {

enum class DateOrder : uint8_t { DayFirst, MonthFirst, YearFirst };
inline constexpr std::array kDateOrders{DateOrder::DayFirst, DateOrder::MonthFirst,
                                        DateOrder::YearFirst};

// A date, a time of day or both, before it is known what 03/04/2024 means.
struct Moment {
  enum class Date : uint8_t {
    None,
    Certain,    // `parts` are the year, the month and the day
    Unordered,  // they are as written, with a year of four digits last
    Short,      // they are as written, with a year of two digits somewhere
    Infinite,
    NegativeInfinite,
  };

  Date date = Date::None;
  char separator = 0;  // between parts that are as written
  bool has_short_year = false;
  std::array<int, 3> parts{};
  bool has_time = false;
  bool is_time_terse = false;  // as 1:30, which could be a ratio or minutes and seconds
  bool is_cut = false;         // it had digits below a microsecond
  int64_t micros = 0;          // since midnight
  std::optional<int> offset;   // seconds east of UTC

  [[nodiscard]] bool is_infinite() const { return date >= Date::Infinite; }
  [[nodiscard]] bool needs_order() const { return date == Date::Unordered || date == Date::Short; }
  // Since 1970, if there is such a day.
  [[nodiscard]] std::optional<int64_t> days(DateOrder order) const;
};

// Spaces around the text must be gone.
[[nodiscard]] bool parse_moment(std::string_view text, Moment& moment);

// What a number counts, if it stands for a time. Excel counts days from 1900 or 1904.
enum class Epoch : uint8_t { Seconds, Milliseconds, Microseconds, Nanoseconds, Excel, Excel1904 };

// Excel's times are rounded to milliseconds, which is all that it keeps. The others are in UTC.
[[nodiscard]] std::optional<Moment> moment_of(const Number& count, Epoch epoch);

// In ISO 8601, as PostgreSQL reads them. An era comes last, so the date takes what is to follow it.
[[nodiscard]] std::string format_date(int64_t days, std::string_view time = {});
[[nodiscard]] std::string format_time(int64_t micros);

}  // namespace tarn::cli::importing
