// What a workbook's number format says that a number is: a date is a count of days with a format.
#pragma once

#include <string>
#include <string_view>

#include "import/values/cell.h"
#include "import/values/moment.h"

namespace tarn::cli::importing {

class CellFormat {
 public:
  CellFormat() = default;
  // `code` is empty for a built-in format.
  CellFormat(int id, std::string_view code);

  // Rewrites a stored number as the sheet shows it, but unrounded and in ISO 8601.
  [[nodiscard]] Origin apply(std::string& value, Epoch epoch) const;

 private:
  enum class Shows : uint8_t { Number, Date, DateTime, Time, Duration, Code };

  bool apply_calendar(std::string& value, Epoch epoch) const;
  bool apply_code(std::string& value) const;

  Shows shows_ = Shows::Number;
  std::string pattern_;  // of a Code, such as 00000-0000
};

}  // namespace tarn::cli::importing
