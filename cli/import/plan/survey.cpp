#include "import/plan/survey.h"

#include <atomic>
#include <future>

#include "import/plan/names.h"

namespace tarn::cli::importing {
namespace {

// A copy of some rows by column, which two threads can profile while one of them reads on.
class RowBatch {
 public:
  void add(const Record& record) {
    if (record.cells.size() > columns_.size()) columns_.resize(record.cells.size());
    // One copy serves all the cells that lie within the row's own text.
    const size_t start = bytes_.size();
    bytes_ += record.raw;
    for (auto column = columns_.begin(); const Cell& cell : record.cells) {
      size_t offset = bytes_.size();
      if (!std::less()(cell.text.begin(), record.raw.begin()) &&
          !std::less()(record.raw.end(), cell.text.end())) {
        offset = start + (cell.text.begin() - record.raw.begin());
      } else {
        bytes_ += cell.text;
      }
      (column++)->emplace_back(record.line, offset, cell.text.size(), cell.origin);
    }
    cells_ += record.cells.size();
  }

  [[nodiscard]] size_t width() const { return columns_.size(); }
  [[nodiscard]] bool is_full() const {
    constexpr size_t kMostBytes = size_t{2} << 20U;
    return bytes_.size() + (cells_ * sizeof(Place)) > kMostBytes;
  }

  // Takes the columns that no other thread has taken, one by one.
  void profile(std::span<Profile> profiles) {
    const char* bytes = bytes_.data();
    for (size_t i = next_column_++; i < columns_.size(); i = next_column_++) {
      for (const Place& place : columns_[i]) {
        profiles[i].add({{bytes + place.offset, place.size}, place.origin}, place.line);
      }
    }
  }

  void clear() {
    bytes_.clear();
    for (std::vector<Place>& column : columns_) column.clear();
    cells_ = next_column_ = 0;
  }

 private:
  struct Place {
    int64_t line;
    size_t offset;
    uint32_t size;
    Origin origin;
  };

  std::string bytes_;
  std::vector<std::vector<Place>> columns_;
  size_t cells_ = 0;
  std::atomic<size_t> next_column_ = 0;
};

class Profiler {
 public:
  explicit Profiler(Profile blank) : blank_(std::move(blank)) {}

  void add(const Record& record) {
    filling_->add(record);
    if (!filling_->is_full()) return;
    hand_over();
    helper_ = std::async(std::launch::async, &RowBatch::profile, handed_, std::span(profiles_));
  }

  [[nodiscard]] std::vector<Profile> finish(size_t fields) {
    hand_over();
    handed_->profile(profiles_);
    profiles_.resize(fields, blank_);
    return std::move(profiles_);
  }

 private:
  void hand_over() {
    handed_->profile(profiles_);
    if (helper_.valid()) helper_.get();
    handed_->clear();
    std::swap(filling_, handed_);
    if (handed_->width() > profiles_.size()) profiles_.resize(handed_->width(), blank_);
  }

  Profile blank_;
  std::vector<Profile> profiles_;
  std::array<RowBatch, 2> batches_;
  RowBatch* filling_ = &batches_.front();
  RowBatch* handed_ = &batches_.back();
  std::future<void> helper_;  // last, since it waits for a thread that uses the others
};

}  // namespace

FileSurvey survey_file(Reader& reader, size_t file, Nulls nulls, const Listener& listener) {
  FileSurvey survey;
  Profiler profiler(Profile(file, nulls));
  for (Record record; reader.next(record);) {
    if (++survey.rows % kRowsPerProgress == 0) listener.progress(reader.progress());
    if (record.fault) {
      const size_t field = record.fault->field.value_or(SIZE_MAX);
      listener.bad_row(
          record, field < reader.fields().size() ? snake_case(reader.fields()[field].label) : "");
      continue;
    }
    profiler.add(record);
  }
  survey.fields = reader.fields();
  survey.profiles = profiler.finish(survey.fields.size());
  survey.findings = reader.findings();
  survey.may_have_decimal_commas = reader.may_have_decimal_commas();
  return survey;
}

}  // namespace tarn::cli::importing
