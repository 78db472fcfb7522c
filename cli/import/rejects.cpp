#include "import/rejects.h"

#include "base/format.h"
#include "import/values/words.h"
#include "output/csv_text.h"

namespace tarn::cli::importing {
namespace {

// A row of a sheet or of a Parquet file has no text of its own.
std::string row_text(const Record& record) {
  if (!record.raw.empty()) return std::string(record.raw);
  std::string text;
  for (const Cell& cell : record.cells) {
    if (&cell != record.cells.data()) text += ',';
    if (cell.origin != Origin::Absent) append_csv_field(text, cell.text, ',', false);
  }
  return text;
}

}  // namespace

Error bad_row_error(const std::string& file, const Record& record, const std::string& column) {
  const Fault& fault = *record.fault;
  return {sqlstate::kBadFileFormat,
          fmt("{}, line {}{}: {} {}", file, record.line, column.empty() ? "" : ", column " + column,
              excerpt(fault.value), fault.objection),
          {},
          fmt("{}{}With --rejects FILE, bad rows are set aside.", fault.hint,
              fault.hint.empty() ? "" : " ")};
}

Rejects::Rejects(const std::string& path) {
  if (!path.empty()) file_.emplace(path).write("file,line,column,value,problem,row\n");
}

void Rejects::add(const std::string& file, const Record& record, const std::string& column) {
  if (count_++ == 0) first_ = bad_row_error(file, record, column).what();
  if (!file_) return;
  std::string line;
  for (const std::string& field : {file, std::to_string(record.line), column, record.fault->value,
                                   record.fault->objection, row_text(record)}) {
    append_csv_field(line, escape_invalid(field), ',', true);
    line += ',';
  }
  line.back() = '\n';
  file_->write(line);
}

void Rejects::commit() {
  if (file_) file_->commit();
}

}  // namespace tarn::cli::importing
