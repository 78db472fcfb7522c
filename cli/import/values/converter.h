// Turns the cells of one column into values of its type, exactly or not at all.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "import/values/cell.h"
#include "import/values/column_type.h"
#include "import/values/copy_writer.h"
#include "import/values/moment.h"

namespace tarn::cli::importing {

// How a column of one file is written.
struct Notation {
  DecimalMark mark = DecimalMark::Point;
  std::optional<DateOrder> order;
  std::optional<Epoch> epoch;
  std::string_view currency;
  bool has_empty_strings = false;  // whether "" is one, rather than NULL
};

// The texts that stand for NULL. With none given, the usual markers do where text is not wanted.
class Nulls {
 public:
  explicit Nulls(std::span<const std::string> given = {}) : given_(given) {}

  [[nodiscard]] bool is_given(std::string_view text) const {
    return !given_.empty() && std::ranges::contains(given_, text);
  }
  [[nodiscard]] bool is_marker(std::string_view text) const {
    return given_.empty() && is_missing_marker(text);
  }

 private:
  std::span<const std::string> given_;
};

class Converter {
 public:
  Converter(ColumnType type, bool is_required, Notation notation, Nulls nulls)
      : type_(std::move(type)), is_required_(is_required), notation_(notation), nulls_(nulls) {}

  // Adds one field, or returns false and leaves the reason in objection().
  [[nodiscard]] bool add(const Cell& cell, CopyWriter& out);

  // A predicate of the value, such as "is not a date".
  [[nodiscard]] const std::string& objection() const { return objection_; }
  // Whether the value is sound, and only the type too narrow.
  [[nodiscard]] bool is_outgrown() const { return is_outgrown_; }

 private:
  bool object(std::string why);
  bool outgrow(std::string_view why);
  bool add_null(CopyWriter& out);
  bool add_typed(const Cell& cell, CopyWriter& out);
  bool add_text(const Cell& cell, CopyWriter& out);
  bool add_json(const Cell& cell, CopyWriter& out);
  bool add_number(const Cell& cell, CopyWriter& out);
  bool add_integer(size_t width, CopyWriter& out);
  bool add_numeric(CopyWriter& out);
  bool add_moment(const Cell& cell, CopyWriter& out);
  bool add_dated(const Moment& moment, CopyWriter& out);
  bool read_number(const Cell& cell);

  ColumnType type_;
  bool is_required_;
  Notation notation_;
  Nulls nulls_;
  Number number_;
  std::string json_;
  std::string objection_;
  bool is_outgrown_ = false;
};

}  // namespace tarn::cli::importing
