// Chooses the decimal mark and the order of dates for a column of a file.
//
// Its own values come first. Where they allow several, the file's other columns decide if they
// agree, then a convention, and then the files of the same header and kind, if they agree.
#pragma once

#include <set>

#include "import/plan/plan.h"

namespace tarn::cli::importing {

template <typename Choice>
struct Verdict {
  Choice choice;
  std::vector<Choice> rivals;  // with the choice, if nothing told them apart
};

class NotationJudge {
 public:
  explicit NotationJudge(std::span<const FileSurvey> files);

  [[nodiscard]] Verdict<DecimalMark> mark_of(size_t file, size_t field) const;
  [[nodiscard]] Verdict<DateOrder> order_of(size_t file, size_t field) const;

 private:
  // What the columns that leave no doubt show.
  struct Witnesses {
    std::set<DecimalMark> marks;
    std::set<DateOrder> orders;
  };

  std::span<const FileSurvey> files_;
  std::vector<Witnesses> by_file_;
  std::vector<size_t> group_of_;  // by file
  std::vector<Witnesses> by_group_;
};

}  // namespace tarn::cli::importing
