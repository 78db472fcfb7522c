#include "import/plan/survey.h"

#include "import/plan/names.h"

namespace tarn::cli::importing {

FileSurvey survey_file(Reader& reader, size_t file, Nulls nulls, const Listener& listener) {
  FileSurvey survey;
  const Profile blank(file, nulls);
  for (Record record; reader.next(record);) {
    if (++survey.rows % kRowsPerProgress == 0) listener.progress(reader.progress());
    if (record.fault) {
      const size_t field = record.fault->field.value_or(SIZE_MAX);
      listener.bad_row(
          record, field < reader.fields().size() ? snake_case(reader.fields()[field].label) : "");
      continue;
    }
    if (record.cells.size() > survey.profiles.size()) {
      survey.profiles.resize(record.cells.size(), blank);
    }
    for (size_t i = 0; i < record.cells.size(); ++i) {
      survey.profiles[i].add(record.cells[i], record.line);
    }
  }
  survey.fields = reader.fields();
  survey.profiles.resize(survey.fields.size(), blank);
  survey.findings = reader.findings();
  survey.may_have_decimal_commas = reader.may_have_decimal_commas();
  return survey;
}

}  // namespace tarn::cli::importing
