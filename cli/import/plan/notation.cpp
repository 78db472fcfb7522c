#include "import/plan/notation.h"

#include "base/text.h"

namespace tarn::cli::importing {
namespace {

// A year of two digits comes first only in imitation of ISO 8601, unless nothing else fits.
std::vector<DateOrder> likely_orders(const Profile& profile) {
  std::vector<DateOrder> orders = profile.orders().best();
  if (orders.size() > 1 && profile.date_separator() != '-')
    std::erase(orders, DateOrder::YearFirst);
  return orders;
}

template <typename Choice, size_t kCount>
Verdict<Choice> decide(const Question<Choice, kCount>& question,
                       const std::vector<Choice>& possible,
                       std::initializer_list<std::set<Choice>> hints) {
  if (possible.size() == 1 || !question.doubt) return {possible.front()};
  for (const std::set<Choice>& hint : hints) {
    if (hint.size() == 1 && std::ranges::contains(possible, *hint.begin())) return {*hint.begin()};
    if (hint.size() > 1) break;
  }
  return {possible.front(), possible};
}

}  // namespace

NotationJudge::NotationJudge(std::span<const FileSurvey> files) : files_(files) {
  // Another header or separator speaks of another program, and perhaps another country.
  std::map<std::pair<std::string, bool>, size_t> groups;
  for (const FileSurvey& file : files) {
    const std::pair key(join(file.fields, "\n", &FileField::label), file.may_have_decimal_commas);
    group_of_.push_back(groups.try_emplace(key, groups.size()).first->second);
    by_group_.resize(groups.size());
    Witnesses& witnesses = by_file_.emplace_back();
    for (const Profile& profile : file.profiles) {
      const std::vector<DecimalMark> marks = profile.marks().best();
      const std::vector<DateOrder> orders = likely_orders(profile);
      // The odd 1,2 in a column of remarks proves nothing.
      const ColumnType type =
          infer_type(profile.evidence({marks[0], false, orders[0], false})).type;
      if (type.is_number() && marks.size() == 1) witnesses.marks.insert(marks[0]);
      if (type.has_date() && orders.size() == 1) witnesses.orders.insert(orders[0]);
    }
    by_group_[group_of_.back()].marks.insert_range(witnesses.marks);
    by_group_[group_of_.back()].orders.insert_range(witnesses.orders);
  }
}

Verdict<DecimalMark> NotationJudge::mark_of(size_t file, size_t field) const {
  const auto& marks = files_[file].profiles[field].marks();
  std::set<DecimalMark> convention;
  if (marks.doubt && !marks.doubt->excerpt.contains(',') && !files_[file].may_have_decimal_commas) {
    convention = {DecimalMark::Point};
  }
  // A list such as "1,2" looks like a decimal comma too, and must not make thousands of 1.234.
  const std::set<DecimalMark>& own = by_file_[file].marks;
  return decide(marks, marks.best(),
                {!convention.empty() && own.contains(DecimalMark::Comma)
                     ? std::set{DecimalMark::Point, DecimalMark::Comma}
                     : own,
                 convention, by_group_[group_of_[file]].marks});
}

Verdict<DateOrder> NotationJudge::order_of(size_t file, size_t field) const {
  const Profile& profile = files_[file].profiles[field];
  std::set<DateOrder> convention;
  if (profile.date_separator() == '.') convention = {DateOrder::DayFirst};
  return decide(profile.orders(), likely_orders(profile),
                {by_file_[file].orders, convention, by_group_[group_of_[file]].orders});
}

}  // namespace tarn::cli::importing
