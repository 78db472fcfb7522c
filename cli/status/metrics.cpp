#include "status/metrics.h"

#include <array>
#include <charconv>
#include <functional>
#include <map>
#include <span>

#include "base/text.h"

namespace tarn::cli::status {
namespace {

using Labels = std::map<std::string, std::string>;

std::string label_text(const Labels::value_type& label) {
  const std::string escaped = join(label.second, "", [](char c) {
    if (c == '\n') return std::string("\\n");
    return c == '\\' || c == '"' ? std::string{'\\', c} : std::string{c};
  });
  return label.first + "=\"" + escaped + "\"";
}

std::string sample_value(double number) {
  std::array<char, 64> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr};
}

// How many problems of one check there are, since no two samples may have the same labels.
using ProblemCount = std::pair<const Labels, int>;

Labels labels_of(const Report& report) {
  return {{"version", report.tarn_version}, {"postgres_version", report.server_version}};
}
Labels labels_of(const Table& table) {
  return {{"schema", table.schema}, {"table", table.name}, {"kind", table.kind}};
}
// Prometheus keeps `job` for itself.
Labels labels_of(const Job& job) { return {{"name", job.name}}; }
Labels labels_of(const Storage& storage) { return {{"storage", storage.name}}; }
Labels labels_of(const ProblemCount& count) { return count.first; }

class Exposition {
 public:
  explicit Exposition(std::string database) : database_(std::move(database)) {}

  // A sample for each item that has a value. A name that ends in _total is a counter's.
  template <typename Items, typename Value>
  void add(const std::string& name, const std::string& help, const Items& items, Value value_of) {
    text_ += "# HELP " + name + " " + help + "\n# TYPE " + name +
             (name.ends_with("_total") ? " counter\n" : " gauge\n");
    for (const auto& item : items) add_sample(name, labels_of(item), std::invoke(value_of, item));
  }

  void add_sample(const std::string& name, Labels labels, std::optional<double> value) {
    if (!value) return;
    labels["database"] = database_;
    text_ += name + "{" + join(labels, ",", label_text) + "} " + sample_value(*value) + "\n";
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string database_;
  std::string text_;
};

std::map<Labels, int> count_problems(const std::vector<Problem>& problems) {
  std::map<Labels, int> counts;
  for (const Problem& problem : problems) {
    ++counts[{{"check", problem.check}, {"severity", problem.is_error ? "error" : "warning"}}];
  }
  return counts;
}

}  // namespace

std::string as_metrics(const Report& report) {
  Exposition out(report.database);
  out.add("tarn_info", "The versions.", std::span(&report, 1), [](const Report&) { return 1; });

  const auto& tables = report.tables;
  out.add("tarn_table_rows", "Rows; those in heap partitions are estimated.", tables, &Table::rows);
  out.add("tarn_table_size_bytes", "Live files, inlined rows and heap partitions.", tables,
          &Table::bytes);
  out.add("tarn_table_compression_ratio", "The files' values, uncompressed, over their size.",
          tables, &Table::compression);
  out.add("tarn_table_files", "Live Parquet files.", tables, &Table::files);
  out.add("tarn_table_history_bytes", "Files that are kept only for history.", tables,
          &Table::history_bytes);

  const auto& jobs = report.jobs;
  out.add("tarn_job_runs_total", "Runs that have ended.", jobs, &Job::runs);
  out.add("tarn_job_failures_total", "Steps that have failed.", jobs, &Job::failures);
  out.add("tarn_job_last_run_timestamp_seconds", "When the last run ended.", jobs, &Job::last_end);
  out.add("tarn_job_last_run_duration_seconds", "How long it took.", jobs, [](const Job& job) {
    return job.last_start.transform([&](double start) { return *job.last_end - start; });
  });
  out.add("tarn_job_running_since_timestamp_seconds", "When the run in progress began.", jobs,
          &Job::running_since);
  out.add("tarn_job_last_failure_timestamp_seconds", "When a step last failed.", jobs,
          &Job::last_failure);

  out.add("tarn_storage_free_bytes", "Free space on the storage's file system.", report.storages,
          &Storage::free_bytes);
  out.add("tarn_problems", "Problems that `tarn status` explains.", count_problems(report.problems),
          &ProblemCount::second);
  return out.text();
}

}  // namespace tarn::cli::status
