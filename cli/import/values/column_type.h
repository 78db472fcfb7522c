// The PostgreSQL type of a column, and how much of it the command understands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn::cli::importing {

// The server parses values of any Other type, such as an array or an enum.
enum class Family : uint8_t {
  Smallint,
  Integer,
  Bigint,
  Real,
  Double,
  Numeric,
  Date,
  Timestamp,
  TimestampTz,
  Time,
  Boolean,
  Uuid,
  Text,
  Json,
  Jsonb,
  Other,
};

struct ColumnType {
  // Takes a name as format_type prints it, or one of the usual short ones.
  [[nodiscard]] static ColumnType named(std::string_view sql);

  std::string sql;
  Family family = Family::Other;
  std::optional<int> size;  // digits of a numeric or of a fraction of a second; characters of text
  int scale = 0;

  [[nodiscard]] bool is_number() const { return family <= Family::Numeric; }
  [[nodiscard]] bool has_date() const {
    return family >= Family::Date && family <= Family::TimestampTz;
  }
  bool operator==(const ColumnType&) const = default;
};

}  // namespace tarn::cli::importing
