#include "import/plan/survey.h"

#include <future>

#include "import/plan/names.h"

namespace tarn::cli::importing {
namespace {

// A copy of some rows, so that one thread can profile them while another reads on.
class alignas(128) RowBatch {  // no two share a cache line
 public:
  void add(const Record& record) {
    // One copy serves all the cells that lie within the row's own text.
    const size_t start = bytes_.size();
    bytes_ += record.raw;
    for (const Cell& cell : record.cells) {
      size_t offset = bytes_.size();
      if (!std::less()(cell.text.begin(), record.raw.begin()) &&
          !std::less()(record.raw.end(), cell.text.end())) {
        offset = start + (cell.text.begin() - record.raw.begin());
      } else {
        bytes_ += cell.text;
      }
      cells_.emplace_back(offset, cell.text.size(), cell.origin);
    }
    rows_.emplace_back(record.line, record.cells.size());
  }

  [[nodiscard]] bool is_full() const {
    constexpr size_t kMostBytes = size_t{4} << 20U;
    return bytes_.size() + (cells_.size() * sizeof(Place)) + (rows_.size() * sizeof(Row)) >
           kMostBytes;
  }

  void empty_into(std::vector<Profile>& kept, const Profile& blank) {
    std::vector<Profile> profiles = std::move(kept);  // away from the other thread's stack
    const Place* place = cells_.data();
    for (const Row& row : rows_) {
      if (row.cells > profiles.size()) profiles.resize(row.cells, blank);
      for (size_t i = 0; i < row.cells; ++i, ++place) {
        profiles[i].add({{bytes_.data() + place->offset, place->size}, place->origin}, row.line);
      }
    }
    kept = std::move(profiles);
    bytes_.clear();
    cells_.clear();
    rows_.clear();
  }

 private:
  struct Place {
    size_t offset;
    uint32_t size;
    Origin origin;
  };
  struct Row {
    int64_t line;
    size_t cells;
  };

  std::string bytes_;
  std::vector<Place> cells_;
  std::vector<Row> rows_;
};

}  // namespace

FileSurvey survey_file(Reader& reader, size_t file, Nulls nulls, const Listener& listener) {
  FileSurvey survey;
  const Profile blank(file, nulls);
  std::vector<Profile> profiles;
  RowBatch filling;
  RowBatch handed_over;
  std::future<void> profiling;  // last, since it waits for a thread that uses the others
  for (Record record; reader.next(record);) {
    if (++survey.rows % kRowsPerProgress == 0) listener.progress(reader.progress());
    if (record.fault) {
      const size_t field = record.fault->field.value_or(SIZE_MAX);
      listener.bad_row(
          record, field < reader.fields().size() ? snake_case(reader.fields()[field].label) : "");
      continue;
    }
    filling.add(record);
    if (!filling.is_full()) continue;
    if (profiling.valid()) profiling.get();
    std::swap(filling, handed_over);
    profiling = std::async(std::launch::async, [&] { handed_over.empty_into(profiles, blank); });
  }
  if (profiling.valid()) profiling.get();
  filling.empty_into(profiles, blank);
  survey.fields = reader.fields();
  survey.profiles = std::move(profiles);
  survey.profiles.resize(survey.fields.size(), blank);
  survey.findings = reader.findings();
  survey.may_have_decimal_commas = reader.may_have_decimal_commas();
  return survey;
}

}  // namespace tarn::cli::importing
