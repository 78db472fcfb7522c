#include "import/plan/matching.h"

#include <ranges>
#include <set>

#include "base/format.h"
#include "base/text.h"
#include "import/plan/names.h"

namespace tarn::cli::importing {
namespace {

[[noreturn]] void fail_flag(std::string_view flag, const std::string& name,
                            const std::string& hint) {
  throw Error(sqlstate::kUndefinedColumn, fmt("{}: there is no column {}", flag, excerpt(name)), {},
              hint);
}

// The one with this very name, or else the only one with a name like it.
std::optional<size_t> find_column(std::span<const Plan::Column> columns, const std::string& name) {
  const auto same = std::ranges::find(columns, name, &Plan::Column::name);
  if (same != columns.end()) return same - columns.begin();
  const auto is_alike = [&](const Plan::Column& column) { return are_alike(column.name, name); };
  if (std::ranges::count_if(columns, is_alike) != 1) return std::nullopt;
  return std::ranges::find_if(columns, is_alike) - columns.begin();
}

class Matcher {
 public:
  Matcher(const PlanOptions& options, const std::optional<std::vector<TableColumn>>& table)
      : options_(options), is_new_(!table) {
    for (const TableColumn& column : table.value_or(std::vector<TableColumn>{})) {
      plan_.columns.push_back({column});
    }
  }

  // Before any is added, so that a label has one name wherever it stands.
  void preview(const FileSurvey& file) {
    settle_rivals(
        file.fields | std::views::transform(&FileField::label) | std::ranges::to<std::vector>(),
        rivals_);
  }

  void add(const FileSurvey& file) {
    std::vector<size_t> fields;
    std::vector<std::string> labels;
    for (size_t i = 0; i < file.fields.size(); ++i) {
      // One without a name or a value is a margin.
      const bool is_placeholder =
          options_.is_by_position && (!is_new_ || i + 1 < file.fields.size());
      if (file.fields[i].label.empty() && !file.profiles[i].has_values() && !is_placeholder)
        continue;
      fields.push_back(i);
      labels.push_back(file.fields[i].label);
    }
    const std::vector<std::string> names = column_names(labels, rivals_);
    std::vector<Mapping>& mappings = plan_.files.emplace_back();
    size_t position = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto means_it = [&](const std::string& given) {
        const bool does = given == names[i] || given == labels[i];
        if (does) used_.insert(given);
        return does;
      };
      if (std::ranges::count_if(options_.ignored, means_it) > 0) continue;
      std::string name = names[i];
      std::string label = labels[i];
      for (const auto& [from, to] : options_.renames) {
        if (means_it(from)) label = name = to;
      }
      const std::optional<size_t> column =
          is_new_ ? new_column(name) : existing_column(label, name, position++);
      if (!column && !file.profiles[fields[i]].has_values()) continue;  // nothing is lost
      if (!column) fail_unknown(file, name);
      if (plan_.columns[*column].is_generated) continue;
      if (std::ranges::contains(mappings, *column, &Mapping::column)) {
        refuse(fmt("{}: two of its columns would go to {}", file.name, plan_.columns[*column].name),
               fmt("Pass --ignore {0}, or --rename {0}=COLUMN.", names[i]));
      }
      mappings.emplace_back(fields[i], *column);
      if (rivals_.contains(labels[i]))
        add_note(plan_.columns[*column].notes, "from " + excerpt(labels[i]));
    }
    if (mappings.empty() && file.rows > 0) refuse(fmt("{}: it has no column to import", file.name));
  }

  Plan finish() {
    const std::string hint = "Name it as the file does, or as --dry-run shows it.";
    for (const std::string& name : options_.ignored) {
      if (!used_.contains(name)) fail_flag("--ignore", name, hint);
    }
    for (const auto& [name, to] : options_.renames) {
      if (!used_.contains(name)) fail_flag("--rename", name, hint);
    }
    return std::move(plan_);
  }

 private:
  size_t new_column(const std::string& name) {
    const auto same = std::ranges::find(plan_.columns, name, &Plan::Column::name);
    if (same != plan_.columns.end()) return same - plan_.columns.begin();
    if (plan_.columns.size() == kMostColumns) {
      refuse(
          fmt("there are over {} columns, which is the most that a table can have", kMostColumns));
    }
    plan_.columns.push_back({{name}});
    return plan_.columns.size() - 1;
  }

  [[nodiscard]] std::optional<size_t> existing_column(const std::string& label,
                                                      const std::string& name,
                                                      size_t position) const {
    if (options_.is_by_position && label.empty()) {
      for (size_t i = 0; i < plan_.columns.size(); ++i) {
        if (!plan_.columns[i].is_generated && position-- == 0) return i;
      }
      return std::nullopt;
    }
    // A second field of the same label has a name with a number.
    const bool is_first = name == label || name == snake_case(label);
    if (is_first && std::ranges::contains(plan_.columns, label, &Plan::Column::name)) {
      return find_column(plan_.columns, label);
    }
    return find_column(plan_.columns, name);
  }

  [[noreturn]] void fail_unknown(const FileSurvey& file, const std::string& name) const {
    refuse(
        fmt("{}: the table has no column {}", file.name, name),
        fmt("Pass --ignore {0} or --rename {0}=COLUMN, or add it with ALTER TABLE. The table has "
            "{1}.",
            name, join(plan_.columns, ", ", &Plan::Column::name)));
  }

  const PlanOptions& options_;
  bool is_new_;
  Plan plan_;
  Names rivals_;
  std::set<std::string> used_;
};

}  // namespace

Plan match_columns(std::span<const FileSurvey> files, const PlanOptions& options,
                   const std::optional<std::vector<TableColumn>>& table) {
  Matcher matcher(options, table);
  for (const FileSurvey& file : files) matcher.preview(file);
  for (const FileSurvey& file : files) matcher.add(file);
  Plan plan = matcher.finish();
  if (std::ranges::all_of(plan.files, [](const auto& mappings) { return mappings.empty(); })) {
    refuse(fmt("{}: it is empty", files.front().name));
  }
  return plan;
}

size_t column_called(const Plan& plan, const std::string& name, std::string_view flag) {
  if (const std::optional<size_t> column = find_column(plan.columns, name)) return *column;
  fail_flag(flag, name, fmt("The columns are {}.", join(plan.columns, ", ", &Plan::Column::name)));
}

}  // namespace tarn::cli::importing
