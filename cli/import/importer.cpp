#include "import/importer.h"

#include <charconv>
#include <filesystem>

#include "base/format.h"
#include "common/encoding.h"
#include "db/streams.h"
#include "import/destination.h"
#include "import/plan/encoder.h"
#include "import/progress_bar.h"
#include "import/read/input.h"
#include "import/rejects.h"
#include "import/report.h"
#include "output/messages.h"

namespace tarn::cli::importing {
namespace {

// The row that the server was at, from a context such as "COPY t, line 5, column c".
std::optional<int64_t> row_in_context(std::string_view context, const std::string& table) {
  const std::string start = "COPY " + table;
  const size_t at = context.find(start);
  if (at == std::string_view::npos) return std::nullopt;
  context.remove_prefix(at + start.size());
  int64_t row = 0;  // the word before it is in the server's language
  std::from_chars(std::ranges::find_if(context, is_digit), context.end(), row);
  return row > 0 ? std::optional(row) : std::nullopt;
}

class Importer {
 public:
  explicit Importer(Request request) : request_(std::move(request)), destination_{request_.table} {}

  void run() {
    connect();
    inputs_ = find_inputs(request_.paths, request_.read.format.has_value());
    for (const Input& input : inputs_.files) {
      offsets_.push_back(offsets_.back() + std::max<int64_t>(input.size(), 1));
      if (std::error_code unseen;
          std::filesystem::equivalent(input.path(), request_.rejects, unseen)) {
        misuse(fmt("--rejects names {}, which is being imported", input.name()));
      }
    }
    rejects_.emplace(request_.is_dry_run ? "" : request_.rejects);
    for (size_t file = 0; file < inputs_.files.size(); ++file) survey(file);
    plan_ = make_plan(surveys_, request_.plan, destination_.columns);
    prepare_table();
    request_.is_dry_run ? rehearse() : load();
    progress_.erase();
    report();
  }

 private:
  void connect() {
    try {
      connection_ = request_.target.connect();
    } catch (const Fatal& failure) {
      if (!request_.is_dry_run || failure.status() != Exit::kNoDatabase) throw;
      const std::string_view reason = failure.what();
      std::fprintf(stderr, "tarn: warning: taking the table for a new one, since %s\n",
                   printable(reason.substr(0, reason.find('\n'))).c_str());
      if (!request_.plan.has_given_zone) request_.plan.zone = "the session's zone";
      return;
    }
    consult_server(*connection_, request_.plan);
    destination_ = find_destination(*connection_, request_.table);
  }

  void prepare_table() {
    if (!destination_.columns) {
      creation_ = creation_of(destination_.name, plan_, request_.chunk_interval);
    } else if (plan_.time_column &&
               plan_.columns[*plan_.time_column].name != destination_.partition_column) {
      refuse(fmt("--time-column: {} exists, and is no chronotable on that column",
                 destination_.name.shown()),
             "Leave out the flag, or convert the table with lakets.create_chronotable.");
    }
  }

  // Calls `pass` with a reader of the file. Its errors get the file's name, if they lack it.
  template <typename Pass>
  void read(size_t file, std::string_view stage, bool keeps_rejects, Pass pass) {
    struct BadRow : Error {
      explicit BadRow(const Error& error) : Error(error) {}
    };
    Input& input = inputs_.files[file];
    const Listener listener{
        [&](double done) {
          const auto size = static_cast<double>(offsets_[file + 1] - offsets_[file]);
          progress_.show(stage, (double(offsets_[file]) + (done * size)) / double(offsets_.back()));
        },
        [&](const Record& record, const std::string& column) {
          if (request_.rejects.empty()) throw BadRow(bad_row_error(input.name(), record, column));
          if (keeps_rejects) rejects_->add(input.name(), record, column);
        }};
    listener.progress(0);
    try {
      pass(*input.open(request_.read), listener);
    } catch (const BadRow&) {
      throw;
    } catch (const Error& error) {
      throw Error(error.sqlstate(), fmt("{}: {}", input.name(), error.what()), error.detail(),
                  error.hint());
    }
  }

  void survey(size_t file) {
    read(file, "Reading", false, [&](Reader& reader, const Listener& listener) {
      surveys_.push_back(survey_file(reader, file, Nulls(request_.nulls), listener));
      surveys_.back().name = inputs_.files[file].name();
    });
  }

  // Returns the number of good rows.
  int64_t encode(size_t file, std::string_view stage,
                 const std::function<void(std::string_view)>& send) {
    constexpr size_t kMessageBytes = size_t{256} << 10U;
    int64_t rows = 0;
    read(file, stage, true, [&](Reader& reader, const Listener& listener) {
      Encoder encoder(reader, plan_, file, Nulls(request_.nulls), listener);
      CopyWriter out(plan_.format, plan_.files[file].size());
      for (; encoder.add_row(out); ++rows) {
        if (out.bytes().size() < kMessageBytes) continue;
        send(out.bytes());
        out.clear();
      }
      if (encoder.rows_read() != surveys_[file].rows ||
          reader.findings() != surveys_[file].findings) {
        refuse("it changed while it was being read");
      }
      out.finish();
      send(out.bytes());
    });
    return rows;
  }

  void rehearse() {
    for (size_t file = 0; file < surveys_.size(); ++file) {
      if (surveys_[file].rows > 0) rows_ += encode(file, "Checking", [](std::string_view) {});
    }
  }

  // A failure closes the connection, which rolls everything back.
  void load() {
    db::Connection& connection = *connection_;
    connection.execute("BEGIN");
    if (!destination_.columns) {
      connection.execute(creation_.before);
    } else {
      lock_table();
    }
    for (size_t file = 0; file < surveys_.size(); ++file) copy(file);
    progress_.show("Finishing", 1);
    if (!creation_.after.empty()) connection.execute(creation_.after);
    connection.execute("SET CONSTRAINTS ALL IMMEDIATE");
    rejects_->commit();  // first, so that no row is ever in neither place
    connection.execute("COMMIT");
  }

  // The server cannot tell that binary values were meant for another type of the same width.
  void lock_table() {
    if (destination_.can_be_locked) {
      connection_->execute(
          fmt("LOCK TABLE ONLY {} IN ROW EXCLUSIVE MODE", destination_.name.sql()));
    }
    if (find_destination(*connection_, destination_.name).columns != destination_.columns) {
      refuse(fmt("{} was altered while the files were being read", destination_.name.shown()),
             "Run the import again.");
    }
  }

  void copy(size_t file) {
    if (surveys_[file].rows == 0) return;
    db::CopyIn copy(*connection_, copy_statement(destination_.name, plan_, file));
    try {
      encode(file, "Loading", [&](std::string_view bytes) { copy.send(bytes); });
      rows_ += copy.finish();
    } catch (const db::Error& error) {
      std::string place = surveys_[file].name;
      if (const auto row = row_in_context(error.more().context, destination_.name.table)) {
        place += fmt(", line {}", line_of_row(file, *row));
      }
      throw db::Error(error.sqlstate(), fmt("{}: {}", place, error.what()), error.more());
    }
  }

  int64_t line_of_row(size_t file, int64_t row) {
    int64_t line = 0;
    read(file, "Searching", false, [&](Reader& reader, const Listener& listener) {
      Encoder encoder(reader, plan_, file, Nulls(request_.nulls), listener);
      CopyWriter out(plan_.format, plan_.files[file].size());
      while (row-- > 0 && encoder.add_row(out)) out.clear();
      line = encoder.line();
    });
    return line;
  }

  [[nodiscard]] std::string outcome() const {
    const bool is_dry = request_.is_dry_run;
    const std::string rows = counted(rows_, "row");
    const std::string table = destination_.name.shown();
    if (destination_.columns)
      return fmt("{} {} to {}.", is_dry ? "Would append" : "Appended", rows, table);
    const std::string_view verb = is_dry ? "Would load" : "Loaded";
    if (!plan_.time_column) return fmt("{} {} into the new lake table {}.", verb, rows, table);
    return fmt("{} {} into the new chronotable {}, in chunks of {}.", verb, rows, table,
               creation_.chunk_interval);
  }

  // A dry run's is a script: SQL, and comments.
  void report() const {
    std::vector<std::string> lines = describe_files(surveys_, inputs_.passed_over);
    lines.append_range(describe_columns(plan_));
    lines.push_back(outcome());
    if (rejects_->count() > 0) {
      lines.push_back(
          fmt("{} {} aside in {}. The first: {}", request_.is_dry_run ? "Would set" : "Set",
              counted(rejects_->count(), "bad row"), request_.rejects, rejects_->first()));
    }
    if (!creation_.after.empty()) {
      lines.emplace_back(
          "Its chunks become Parquet once lakets.add_tiering_policy says at what age.");
    }
    for (const std::string& line : lines) {
      std::printf("%s%s\n", request_.is_dry_run ? "-- " : "", printable(line).c_str());
    }
    for (const std::string& sql : {creation_.before, creation_.after}) {
      if (request_.is_dry_run && !sql.empty()) std::puts(sql.c_str());
    }
  }

  Request request_;
  std::optional<db::Connection> connection_;  // a dry run can do without
  Destination destination_;
  Inputs inputs_;
  std::vector<int64_t> offsets_{0};  // of each input among all their bytes, and of the end
  std::optional<Rejects> rejects_;
  ProgressBar progress_;
  std::vector<FileSurvey> surveys_;
  Plan plan_;
  Creation creation_;
  int64_t rows_ = 0;
};

}  // namespace

void run_import(Request request) { Importer(std::move(request)).run(); }

}  // namespace tarn::cli::importing
