// Splits separated text into rows.
//
// DuckDB's reader does not serve here. It gives no line for a row that it accepts, and it either
// refuses mixed line ends or, when lenient, drops extra fields and reads on past an open quote.
#pragma once

#include <array>

#include "import/read/byte_stream.h"
#include "import/read/reader.h"

namespace tarn::cli::importing {

inline constexpr char kNone = '\n';  // as a separator or a quote

struct Dialect {
  char separator = ',';
  char quote = '"';
  bool has_backslashes = false;  // which escape within quotes; a doubled quote always does
  bool keeps_spaces = false;     // around fields without quotes
};

class CsvSplitter {
 public:
  // The stream must outlive it.
  CsvSplitter(ByteStream& text, Dialect dialect);

  [[nodiscard]] bool next(Record& record);
  [[nodiscard]] bool has_trimmed() const { return has_trimmed_; }

 private:
  enum class Outcome : uint8_t { Done, NeedsMore, Malformed };

  bool split(std::string_view text, Record& record);
  Outcome read_quoted(const char*& at, Record& record);
  void read_bare(const char*& at, Record& record);
  void unescape(Record& record);
  void check_encoding(Record& record) const;

  Window window_;
  Dialect dialect_;
  std::array<bool, 256> matters_in_quotes_{};
  int64_t line_ = 1;
  std::string_view line_end_;  // of the first row
  bool has_trimmed_ = false;

  // Of the row being split:
  const char* end_ = nullptr;
  bool is_last_ = false;
  bool is_trimmed_ = false;
  int64_t inner_breaks_ = 0;
  std::vector<size_t> escaped_;
  std::string unescaped_;
};

}  // namespace tarn::cli::importing
