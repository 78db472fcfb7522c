// What the readers of all formats have in common.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "import/values/cell.h"
#include "import/values/column_type.h"

namespace tarn::cli::importing {

// Bounds the memory that a missing quote or bracket can take.
inline constexpr size_t kLongestRow = size_t{64} << 20U;
inline constexpr size_t kMostColumns = 1600;  // PostgreSQL's

// For what keeps a whole file from being read. The caller adds the file's name.
[[noreturn]] inline void refuse(const std::string& message, std::string hint = {}) {
  throw Error(sqlstate::kBadFileFormat, message, {}, std::move(hint));
}

// What is wrong with one row.
struct Fault {
  std::optional<size_t> field;
  std::string value;
  std::string objection;  // a predicate of the value
  std::string hint;
};

// Its texts last until the next one is read.
struct Record {
  int64_t line = 0;  // the first, from 1; in a sheet or a Parquet file, the row
  std::vector<Cell> cells;
  std::string_view raw;  // as written, in the formats that are text
  std::optional<Fault> fault;
};

// Rows as they stand in a file, with its titles, header and notes.
class RowSource {
 public:
  virtual ~RowSource() = default;

  [[nodiscard]] virtual bool next(Record& record) = 0;
  // From 0 to 1.
  [[nodiscard]] virtual double progress() const = 0;
  // What has been detected, in phrases. It is complete after the last row.
  [[nodiscard]] virtual std::vector<std::string> findings() const = 0;
  // Whether, with nothing else to go by, 1.234 could well be a thousand.
  [[nodiscard]] virtual bool may_have_decimal_commas() const { return false; }
};

struct FileField {
  std::string label;                   // empty if the file has none
  std::optional<ColumnType> declared;  // by a format that has types
};

// The rows of a file's table. Each has at most as many cells as there are fields.
class Reader : public RowSource {
 public:
  // More can appear with any row.
  [[nodiscard]] const std::vector<FileField>& fields() const { return fields_; }

 protected:
  std::vector<FileField> fields_;
};

enum class FileFormat : uint8_t { Csv, Tsv, Json, Parquet, Xlsx };

// Whatever is not set is detected.
struct ReadOptions {
  std::optional<FileFormat> format;
  std::string encoding;
  std::optional<char> separator;  // here and in the next, '\n' is none
  std::optional<char> quote;
  std::optional<bool> has_backslashes;
  std::string sheet;
  bool has_header = true;
  std::optional<int64_t> header_row;
  std::optional<int64_t> data_row;
  std::optional<int64_t> footer_rows;
  bool is_ragged = false;
  bool keeps_spaces = false;
};

}  // namespace tarn::cli::importing
