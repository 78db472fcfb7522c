#include "import/plan/profile.h"

namespace tarn::cli::importing {
namespace {

bool may_need_quotes(std::string_view text) {
  const auto is_special = [](uint8_t c) {
    return c < ' ' || c == ',' || c == ';' || c == '|' || c == '"' || c == '\\';
  };
  return text.starts_with('\'') || trim(text) != text || std::ranges::any_of(text, is_special);
}

}  // namespace

void Profile::add(const Cell& cell, int64_t line) {
  has_bare_cells_ |= cell.origin == Origin::Bare;
  text_ = trim(cell.text);
  line_ = line;
  if (text_.empty() || nulls_.is_given(cell.text)) return;
  has_values_ = true;
  if (cell.origin == Origin::Quoted && !has_needless_quotes_) {
    has_needless_quotes_ = !may_need_quotes(cell.text);
  }
  if (cell.origin == Origin::Json) return count(ValueKind::Json);
  // A date is no number, and this spares it both attempts.
  if (text_.size() > 5 && text_[4] == '-' && add_moment()) return;
  if (add_number(cell.origin)) return count(ValueKind::Number);
  if (add_boolean()) return;
  if (nulls_.is_marker(text_)) {
    if (evidence_.markers++ == 0) evidence_.first_marker = excerpt(text_);
    return;
  }
  // The rest could only say more about a column that is text in any case.
  constexpr int64_t kDecisiveLead = 10'000;
  if (text_lead_ > kDecisiveLead && is_letter(text_.front())) return count(ValueKind::Text);
  if (add_moment()) return;
  count(parse_uuid(text_) ? ValueKind::Uuid : ValueKind::Text);
}

void Profile::count(ValueKind kind) {
  text_lead_ += kind == ValueKind::Text ? 1 : -1;
  if (evidence_[kind].count++ == 0) evidence_[kind].first = example();
}

bool Profile::add_number(Origin origin) {
  const char first = lower(text_.front());
  if (is_letter(first) && first != 'n' && first != 'i') return false;
  std::array<Number, 2> numbers;
  std::array<bool, 2> fits{parse_number(text_, DecimalMark::Point, numbers[0])};
  const bool is_certain = fits[0] && (!numbers[0].has_mark || origin == Origin::Number);
  if (is_certain) {
    evidence_.numbers.add(numbers[0]);
  } else {
    // A point that separates thousands has three digits after it.
    const bool needs_point = fits[0] && numbers[0].scale != 3 && !text_.contains(',');
    fits[1] = !needs_point && parse_number(text_, DecimalMark::Comma, numbers[1]);
    if (!fits[0] && !fits[1]) return false;
    marks_.matters = true;
    if (fits[0] && fits[1]) keep(marks_.doubt);
    for (size_t i = 0; i < fits.size(); ++i) {
      if (fits[i]) shapes_[i].add(numbers[i]);
      if (!fits[i] && marks_.candidates[i].misfits++ == 0) keep(marks_.candidates[i].first_misfit);
    }
  }
  const Number& number = numbers[fits[0] ? 0 : 1];
  evidence_.nans += number.form == Number::Form::NaN ? 1 : 0;
  evidence_.infinities += number.form == Number::Form::Infinite ? 1 : 0;
  if (number.is_code && origin != Origin::Number) keep(evidence_.code);
  evidence_.has_only_digit_strings &=
      number.is_plain && (origin == Origin::Text || origin == Origin::JsonString);
  if (currency_.empty()) currency_ = number.currency;
  if (!number.currency.empty() && number.currency != currency_) keep(evidence_.misfit);
  return true;
}

bool Profile::add_moment() {
  Moment moment;
  if (!parse_moment(text_, moment) || moment.is_infinite()) return false;
  if (moment.date == Moment::Date::None) {
    evidence_.has_clear_time |= !moment.is_time_terse;
    count(ValueKind::Time);
  } else {
    if (moment.needs_order() ? !add_order(moment) : !moment.days(DateOrder::YearFirst))
      return false;
    evidence_.has_time_of_day |= moment.has_time;
    evidence_.has_short_years |= moment.has_short_year;
    evidence_.years.set(moment.parts[moment.needs_order() ? 2 : 0] % evidence_.years.size());
    keep(moment.offset ? evidence_.zoned : evidence_.unzoned);
    count(ValueKind::Dated);
  }
  evidence_.has_cut_times |= moment.is_cut;
  return true;
}

bool Profile::add_order(const Moment& moment) {
  std::array<std::optional<int64_t>, kDateOrders.size()> days;
  for (size_t i = 0; i < days.size(); ++i) days[i] = moment.days(kDateOrders[i]);
  const auto* read = std::ranges::find_if(days, [](const auto& day) { return day.has_value(); });
  if (read == days.end()) return false;
  if (!std::exchange(orders_.matters, true)) date_separator_ = moment.separator;
  for (size_t i = 0; i < days.size(); ++i) {
    if (days[i] && days[i] != *read) keep(orders_.doubt);
    if (!days[i] && orders_.candidates[i].misfits++ == 0) keep(orders_.candidates[i].first_misfit);
  }
  return true;
}

// T and F alone are as likely to be initials, but t and f are what PostgreSQL writes.
bool Profile::add_boolean() {
  if (is_word(text_, "true") || is_word(text_, "false")) {
    evidence_.booleans.set();
  } else if (text_ == "t" || text_ == "f") {
    evidence_.booleans.set(text_ == "t" ? 1 : 0);
  } else {
    return false;
  }
  count(ValueKind::Boolean);
  return true;
}

Evidence Profile::evidence(const Choices& choices) const {
  Evidence evidence = evidence_;
  evidence.numbers.merge(shapes_[static_cast<size_t>(choices.mark)]);
  if (!evidence.misfit && !choices.is_mark_given)
    evidence.misfit = marks_[choices.mark].first_misfit;
  if (!evidence.misfit && !choices.is_order_given && choices.order) {
    evidence.misfit = orders_[*choices.order].first_misfit;
  }
  return evidence;
}

}  // namespace tarn::cli::importing
