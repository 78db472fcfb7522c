#include "import/plan/encoder.h"

namespace tarn::cli::importing {

Encoder::Encoder(Reader& reader, const Plan& plan, size_t file, Nulls nulls,
                 const Listener& listener)
    : reader_(reader), plan_(plan), mappings_(plan.files[file]), listener_(listener) {
  for (const Mapping& mapping : mappings_) {
    const Plan::Column& column = plan.columns[mapping.column];
    converters_.emplace_back(column.type, column.is_required, mapping.notation, nulls);
  }
}

bool Encoder::add_row(CopyWriter& out) {
  while (reader_.next(record_)) {
    if (++rows_read_ % kRowsPerProgress == 0) listener_.progress(reader_.progress());
    if (!record_.fault && convert(out)) return true;
    report();
  }
  return false;
}

bool Encoder::convert(CopyWriter& out) {
  static constexpr Cell kAbsent;
  out.begin_row();
  for (size_t i = 0; i < mappings_.size(); ++i) {
    const size_t field = mappings_[i].field;
    const Cell& cell = field < record_.cells.size() ? record_.cells[field] : kAbsent;
    if (converters_[i].add(cell, out)) continue;
    out.cancel_row();
    record_.fault = {field, std::string(cell.text), converters_[i].objection()};
    if (converters_[i].is_outgrown()) {
      record_.fault->hint =
          "To keep it, widen the column: by ALTER TABLE, or by --type if it is new.";
    }
    return false;
  }
  out.end_row();
  return true;
}

void Encoder::report() {
  const auto mapping = std::ranges::find(mappings_, record_.fault->field, &Mapping::field);
  listener_.bad_row(record_, mapping != mappings_.end() ? plan_.columns[mapping->column].name : "");
}

}  // namespace tarn::cli::importing
