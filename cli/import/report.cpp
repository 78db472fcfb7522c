#include "import/report.h"

#include "base/format.h"
#include "base/text.h"
#include "output/messages.h"

namespace tarn::cli::importing {
namespace {

std::string and_more(const std::string& first, size_t count) {
  if (count == 1) return first;
  return fmt("{} and {}", first, counted(static_cast<int64_t>(count) - 1, "more file"));
}

}  // namespace

std::vector<std::string> describe_files(std::span<const FileSurvey> files,
                                        std::span<const std::string> passed_over) {
  struct Group {
    std::string findings;
    std::string first;
    size_t count = 0;
  };
  std::vector<Group> groups;
  for (const FileSurvey& file : files) {
    const std::string findings = join(file.findings, ", ");
    const auto same = std::ranges::find(groups, findings, &Group::findings);
    ++(same != groups.end() ? *same : groups.emplace_back(findings, file.name)).count;
  }
  std::vector<std::string> lines;
  for (const Group& group : groups) {
    lines.push_back(fmt("{}: {}", and_more(group.first, group.count), group.findings));
  }
  if (!passed_over.empty()) {
    lines.push_back(fmt("{}: passed over, for an unknown extension",
                        and_more(passed_over.front(), passed_over.size())));
  }
  return lines;
}

std::vector<std::string> describe_columns(const Plan& plan) {
  size_t name_width = 0;
  size_t type_width = 0;
  for (const Plan::Column& column : plan.columns) {
    name_width = std::max(name_width, column.name.size());
    type_width = std::max(type_width, column.type.sql.size());
  }
  std::vector<std::string> lines;
  for (const Plan::Column& column : plan.columns) {
    std::string& line =
        lines.emplace_back(fmt("  {:{}}  {:{}}  {}", column.name, name_width, column.type.sql,
                               type_width, join(column.notes, "; ")));
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace tarn::cli::importing
