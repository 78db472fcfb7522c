// Decides, from the surveys of all files, which columns there are and how each is read.
#pragma once

#include <map>
#include <span>

#include "import/plan/survey.h"

namespace tarn::cli::importing {

// A flag's values by column. The empty name stands for all others.
template <typename T>
using ByColumn = std::map<std::string, T>;

struct PlanOptions {
  std::map<std::string, std::string> renames;
  std::vector<std::string> ignored;
  ByColumn<ColumnType> types;
  ByColumn<DecimalMark> marks;
  ByColumn<DateOrder> orders;
  ByColumn<Epoch> epochs;
  std::string time_column;
  bool is_by_position = false;  // whether the files have no header
  bool has_given_zone = false;
  std::string zone;  // of times that name none
};

struct TableColumn {
  std::string name;
  ColumnType type;
  bool is_required = false;
  bool is_generated = false;

  bool operator==(const TableColumn&) const = default;
};

// A field of a file, and the column that it goes to.
struct Mapping {
  size_t field;
  size_t column;
  Notation notation;
};

struct Plan {
  struct Column : TableColumn {
    std::vector<std::string> notes;
  };

  std::vector<Column> columns;
  std::vector<std::vector<Mapping>> files;
  CopyFormat format = CopyFormat::Binary;
  std::optional<size_t> time_column;
  size_t years = 0;  // in which the time column has values; at most 128
};

inline void add_note(std::vector<std::string>& notes, const std::string& note) {
  if (!std::ranges::contains(notes, note)) notes.push_back(note);
}

// `table` has the columns of one that exists. Throws Error for whatever only the user can settle.
[[nodiscard]] Plan make_plan(std::span<const FileSurvey> files, const PlanOptions& options,
                             const std::optional<std::vector<TableColumn>>& table);

}  // namespace tarn::cli::importing
