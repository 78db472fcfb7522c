#include "import/values/converter.h"

#include <utility>

#include "base/format.h"
#include "model/type.h"

namespace tarn::cli::importing {

bool Converter::add(const Cell& cell, CopyWriter& out) {
  if (cell.origin == Origin::Absent || nulls_.is_given(cell.text)) return add_null(out);
  if (type_.family == Family::Text) return add_text(cell, out);
  if (type_.family == Family::Json || type_.family == Family::Jsonb) return add_json(cell, out);
  const Cell trimmed{trim(cell.text), cell.origin};
  if (trimmed.is_empty()) return add_null(out);
  if (type_.family == Family::Other) return add_text(cell, out);  // an enum may have a label NA
  return add_typed(trimmed, out) || (nulls_.is_marker(trimmed.text) && add_null(out));
}

bool Converter::object(std::string why) {
  objection_ = std::move(why);
  is_outgrown_ = false;
  return false;
}

bool Converter::outgrow(std::string_view why) {
  objection_ = fmt("{} {}", why, type_.sql);
  is_outgrown_ = true;
  return false;
}

bool Converter::add_null(CopyWriter& out) {
  if (is_required_) return object("is no value, and the column is NOT NULL");
  out.add_null();
  return true;
}

bool Converter::add_typed(const Cell& cell, CopyWriter& out) {
  if (type_.is_number()) return add_number(cell, out);
  if (type_.family == Family::Boolean) {
    const std::optional<bool> value = parse_boolean(cell.text);
    if (value) out.add_boolean(*value);
    return value || object("is not true or false");
  }
  if (type_.family == Family::Uuid) {
    const std::optional<Uuid> value = parse_uuid(cell.text);
    if (value) out.add_uuid(*value);
    return value || object("is not a UUID");
  }
  return add_moment(cell, out);
}

bool Converter::add_text(const Cell& cell, CopyWriter& out) {
  if (cell.is_empty() && (cell.origin == Origin::Bare ||
                          (cell.origin == Origin::Quoted && !notation_.has_empty_strings))) {
    return add_null(out);
  }
  if (cell.text.contains('\0')) return object("has a zero byte, which text cannot hold");
  const auto starts_character = [](uint8_t byte) { return (byte & 0xC0U) != 0x80U; };
  if (type_.family == Family::Text && type_.size &&
      std::cmp_greater(cell.text.size(), *type_.size) &&
      std::ranges::count_if(cell.text, starts_character) > *type_.size) {
    return outgrow("is too long for");
  }
  out.add_text(cell.text);
  return true;
}

bool Converter::add_json(const Cell& cell, CopyWriter& out) {
  if (cell.text.contains('\0')) return object("has a zero byte, which text cannot hold");
  // JSON has no word for these, though some programs write them.
  const bool is_special = cell.origin == Origin::Number && is_letter(cell.text.back());
  std::string_view json = cell.text;
  if (cell.origin == Origin::JsonString || is_special) {
    json_.clear();
    append_json_string(json_, cell.text);
    json = json_;
  }
  if (json.empty()) return add_null(out);
  type_.family == Family::Jsonb ? out.add_jsonb(json) : out.add_text(json);
  return true;
}

bool Converter::read_number(const Cell& cell) {
  const DecimalMark mark = cell.origin == Origin::Number ? DecimalMark::Point : notation_.mark;
  if (parse_number(cell.text, mark, number_)) return true;
  const bool has_point = mark == DecimalMark::Point;
  if (!parse_number(cell.text, has_point ? DecimalMark::Comma : DecimalMark::Point, number_)) {
    return object("is not a number");
  }
  return object(fmt("is not a number with a decimal {}", has_point ? "point" : "comma"));
}

bool Converter::add_number(const Cell& cell, CopyWriter& out) {
  if (!read_number(cell)) return false;
  if (!number_.currency.empty() && number_.currency != notation_.currency) {
    return object("is in another currency than the column's first amount");
  }
  switch (type_.family) {
    case Family::Smallint:
      return add_integer(sizeof(int16_t), out);
    case Family::Integer:
      return add_integer(sizeof(int32_t), out);
    case Family::Bigint:
      return add_integer(sizeof(int64_t), out);
    case Family::Real: {
      const std::optional<float> value = number_.to_float();
      if (value) out.add_real(*value);
      return value || outgrow("is out of range for");
    }
    case Family::Double: {
      const std::optional<double> value = number_.to_double();
      if (value) out.add_double(*value);
      return value || outgrow("is out of range for");
    }
    default:
      return add_numeric(out);
  }
}

bool Converter::add_integer(size_t width, CopyWriter& out) {
  if (number_.form != Number::Form::Finite || number_.needed_scale() > 0) {
    return outgrow("is not a whole number, as it must be in");
  }
  const std::optional<int64_t> value = number_.to_integer();
  const int64_t largest = INT64_MAX >> (8 * (sizeof(int64_t) - width));
  if (!value || *value > largest || *value < -largest - 1) {
    return outgrow("is out of range for");
  }
  out.add_integer(*value, width);
  return true;
}

bool Converter::add_numeric(CopyWriter& out) {
  if (type_.size && number_.form == Number::Form::Infinite) {
    return outgrow("is out of range for");
  }
  if (type_.size && number_.length > 0) {
    if (number_.length - number_.scale > *type_.size - type_.scale) {
      return outgrow("is out of range for");
    }
    const int lost = std::min(number_.scale - type_.scale, number_.length);
    if (lost > 0 &&
        number_.digits().find_first_not_of('0', number_.length - lost) != std::string_view::npos) {
      return outgrow("would be rounded in");
    }
  }
  out.add_numeric(number_);
  return true;
}

bool Converter::add_moment(const Cell& cell, CopyWriter& out) {
  const bool is_time = type_.family == Family::Time;
  Moment moment;
  if (notation_.epoch && read_number(cell)) {
    const std::optional<Moment> counted = moment_of(number_, *notation_.epoch);
    if (!counted) return object("is not a time of the years 1 to 9999 in the unit of --epoch");
    moment = *counted;
  } else if (!parse_moment(cell.text, moment) || is_time != (moment.date == Moment::Date::None)) {
    if (is_time) return object("is not a time of day");
    return object(read_number(cell) ? "is a number, and no --epoch says what it counts"
                                    : "is not a date");
  }
  if (type_.size && *type_.size >= 0 && *type_.size < 6 &&
      moment.micros % kPowersOfTen[6 - *type_.size] != 0) {
    return outgrow("would be rounded in");
  }
  if (!is_time) return add_dated(moment, out);
  out.add_time(moment.micros);
  return true;
}

bool Converter::add_dated(const Moment& moment, CopyWriter& out) {
  const bool is_date = type_.family == Family::Date;
  if (moment.is_infinite()) {
    out.add_infinity(moment.date == Moment::Date::NegativeInfinite,
                     is_date ? sizeof(int32_t) : sizeof(int64_t));
    return true;
  }
  if (moment.needs_order() && !notation_.order) {
    return object("is not a date, or needs --date-order");
  }
  const std::optional<int64_t> days = moment.days(notation_.order.value_or(DateOrder::DayFirst));
  if (!days) {
    return object(moment.needs_order() ? "is not a date in the order of the column's others"
                                       : "is not a day of the calendar");
  }
  constexpr int64_t kFirstDay = -2'440'587;  // PostgreSQL's, with a day to spare for an offset
  constexpr int64_t kLastDate = 2'145'042'905;
  constexpr int64_t kLastTimestampDay = 106'762'938;
  if (*days < kFirstDay || *days > (is_date ? kLastDate : kLastTimestampDay)) {
    return outgrow("is out of range for");
  }
  if (is_date) {
    if (moment.micros != 0) return object("has a time of day, which a date cannot hold");
    out.add_date(*days);
    return true;
  }
  if (moment.offset && type_.family == Family::Timestamp) {
    return object("has a time zone, which a timestamp cannot hold");
  }
  out.add_timestamp(*days, moment.micros - (moment.offset.value_or(0) * kMicrosPerSecond),
                    moment.offset.has_value());
  return true;
}

}  // namespace tarn::cli::importing
