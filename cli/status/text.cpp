#include "status/text.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "common/encoding.h"

namespace tarn::cli::status {
namespace {

using Cells = std::vector<std::string>;

std::string with_one_decimal(double number) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.1f", number);
  return text.data();
}

std::string count_text(int64_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string duration_text(double seconds) {
  const auto in = [&](double unit) { return count_text(static_cast<int64_t>(seconds / unit)); };
  if (seconds < 1) return in(0.001) + " ms";
  if (seconds < 120) return in(1) + " s";
  if (seconds < 2 * 3600) return in(60) + " min";
  return seconds < 2 * 86'400 ? in(3600) + " h" : in(86'400) + " days";
}

size_t characters_in(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// The first `text_columns` are flush left, and the others flush right.
std::string aligned(std::vector<Cells> rows, size_t text_columns) {
  std::vector<size_t> widths(rows.front().size());
  for (Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], characters_in(row[i]));
    }
  }
  std::string text;
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters_in(row[i]), ' ');
      text += (i == 0 ? "" : "  ") + (i < text_columns ? row[i] + padding : padding + row[i]);
    }
    text += '\n';
  }
  return text;
}

std::string tables_text(const Report& report) {
  const auto& tables = report.tables;
  if (tables.empty() && report.is_node) {
    return "This is a compute node. `tarn status` on its catalog server shows the tables.\n";
  }
  if (tables.empty()) return "No lake tables or chronotables. `tarn import` makes one.\n";
  std::vector<Cells> rows = {{"Table", "Kind", "Rows", "Size", "Compression", "Files", "History"}};
  for (const Table& table : tables) {
    const auto ratio = table.compression();
    rows.push_back({table.sql_name, table.kind,
                    (table.is_estimate ? "~" : "") + count_text(table.rows),
                    size_text(table.bytes()), ratio ? with_one_decimal(*ratio) + "x" : "-",
                    count_text(table.files), size_text(table.history_bytes)});
  }
  return aligned(rows, 2);
}

std::string jobs_text(std::span<const Job> jobs, double now) {
  if (jobs.empty()) return "No background job has run here since the server started.\n";
  const auto since = [&](double time) { return duration_text(std::max(now - time, 0.0)); };
  std::vector<Cells> rows = {{"Job", "Last run", "Took", "Running for", "Runs", "Failures"}};
  std::string failures;
  for (const Job& job : jobs) {
    const bool has_run = job.last_start && job.last_end;
    rows.push_back({job.name, has_run ? since(*job.last_end) + " ago" : "-",
                    has_run ? duration_text(*job.last_end - *job.last_start) : "-",
                    job.running_since ? since(*job.running_since) : "-", count_text(job.runs),
                    count_text(job.failures)});
    if (!job.last_failure) continue;
    failures += job.name + " last failed " + since(*job.last_failure) + " ago" +
                (job.last_error.empty() ? "" : ", at " + printable(job.last_error)) + ".\n";
  }
  return aligned(rows, 1) + failures;
}

std::string storages_text(std::span<const Storage> storages) {
  std::vector<Cells> rows = {{"Storage", "Free"}};
  for (const Storage& storage : storages) {
    rows.push_back({storage.name, size_text(storage.free_bytes)});
  }
  return aligned(rows, 1);
}

std::string problems_text(std::span<const Problem> problems) {
  if (problems.empty()) return "No problems found.\n";
  std::string text;
  for (const Problem& problem : problems) {
    text += (problem.is_error ? "Error: " : "Warning: ") + printable(problem.message) + "\n  " +
            printable(problem.remedy) + "\n";
  }
  return text;
}

}  // namespace

std::string size_text(int64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB", "PB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return with_one_decimal(size) + " " + kUnits[unit];
}

std::string as_text(const Report& report) {
  std::string text = "Database " + printable(report.database) + ", on PostgreSQL " +
                     printable(report.server_version);
  if (report.tarn_version.empty()) return text + "\n\n" + problems_text(report.problems);
  text += " with Tarn " + printable(report.tarn_version) + "\n\n" + tables_text(report) + "\n" +
          jobs_text(report.jobs, report.now) + "\n";
  if (!report.storages.empty()) text += storages_text(report.storages) + "\n";
  if (!report.is_monitor) {
    text +=
        "This role sees only the tables that it may read, and no storage is checked.\n"
        "A member of pg_monitor sees all.\n\n";
  }
  return text + problems_text(report.problems);
}

}  // namespace tarn::cli::status
