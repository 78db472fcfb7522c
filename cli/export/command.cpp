// tarn export: writes a table or a query as Parquet or CSV.
#include <filesystem>

#include "base/format.h"
#include "base/text.h"
#include "common/encoding.h"
#include "db/streams.h"
#include "db/table_name.h"
#include "db/target.h"
#include "export/writers.h"
#include "output/messages.h"

namespace tarn::cli::exporting {
namespace {

// One snapshot for all statements, and values in forms that lose nothing.
constexpr const char* kBegin = R"(
  BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
  SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;
  SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = hex)";

class Exporter {
 public:
  [[nodiscard]] std::vector<Option> options() {
    return target_.options_and({
        target_.user_option(),
        {"operands", "[TABLE] FILE",
         "The table, unless there is a query; then the file, or - for standard output", &operands_,
         true},
        {"-c,--query", "SQL", "A query to write in place of a table", &query_},
        {"--as-of", "POINT", "A snapshot's id, or a time", &point_},
        {"--format", "FORMAT", "parquet, csv or tsv, if the file's name does not say", &format_},
        {"--raw", "", "Put no apostrophe before text that looks like a formula", &is_raw_},
    });
  }

  void run() const {
    if (operands_.size() != (query_.empty() ? 2 : 1)) {
      misuse("it is tarn export TABLE FILE, or tarn export --query SQL FILE");
    }
    const std::string format = chosen_format();
    OutputFile file(operands_.back());
    if (format == "parquet" && file.draft().empty()) misuse("Parquet needs a file, not a pipe");
    db::Connection connection = target_.connect();
    connection.execute(kBegin);
    const std::string query = query_.empty() ? table_query(connection) : given_query(connection);
    if (db::describe(connection, query).empty()) misuse("there is no column to export");
    const Written written = format == "parquet" ? write_parquet(connection, query, file.draft())
                                                : write_csv(connection, query, file,
                                                            format == "tsv" ? '\t' : ',', !is_raw_);
    connection.execute("COMMIT");
    file.commit();
    report(written, file);
  }

 private:
  [[nodiscard]] std::string chosen_format() const {
    const std::filesystem::path name = operands_.back();
    std::string format = format_;
    if (format.empty()) format = name.has_extension() ? name.extension().string().substr(1) : "csv";
    format = ascii_lower(format);
    if (format == "parquet" || format == "csv" || format == "tsv") return format;
    misuse(fmt("there is no format \"{}\"; pass --format parquet, csv or tsv", format));
  }

  [[nodiscard]] std::string table_query(db::Connection& connection) const {
    db::TableName table = db::TableName::parse(operands_.front());
    if (point_.empty()) return "SELECT * FROM " + table.sql();
    // Without its schema, a table called date would be taken for the type.
    table.schema = *connection.value(
        "SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
        "WHERE c.oid = $1::regclass::oid",
        {table.sql()});
    return fmt("SELECT * FROM metastore.table_at(NULL::{}, {}::text)", table.sql(),
               db::quote_text(point_));
  }

  [[nodiscard]] std::string given_query(db::Connection& connection) const {
    if (!point_.empty()) connection.rows("SELECT set_config('tarn.as_of', $1, true)", {point_});
    return query_.substr(0, query_.find_last_not_of("; \t\r\n") + 1);
  }

  static void report(const Written& written, const OutputFile& file) {
    std::string text =
        fmt("Wrote {} to {}.\n", counted(written.rows, "row"), printable(file.name()));
    if (written.guarded > 0) {
      text += fmt("Put an apostrophe before {} that a spreadsheet would run; --raw does not.\n",
                  counted(written.guarded, "text"));
    }
    std::fputs(text.c_str(), file.draft().empty() ? stderr : stdout);
  }

  db::Target target_;
  std::vector<std::string> operands_;
  std::string query_;
  std::string point_;
  std::string format_;
  bool is_raw_ = false;
};

Exporter exporter;

const Registration kRegistration({
    .name = "export",
    .summary = "Write a table or a query as Parquet or CSV",
    .options = exporter.options(),
    .run = [] { return with_explanations([] { exporter.run(); }); },
});

}  // namespace
}  // namespace tarn::cli::exporting
