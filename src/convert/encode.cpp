// Codec: from Datums to columns.
#include "convert/codec.h"

extern "C" {
#include <utils/date.h>
#include <utils/timestamp.h>
#include <utils/uuid.h>
}

#include "convert/encoding.h"
#include "convert/numeric.h"
#include "pg/guard.h"

namespace tarn {
namespace {

using Form = Codec::Form;

// Each of these appends the value and returns true, or returns false for an irregular one.

bool encode_numeric(Datum value, Column& out) {
  const Type type = out.type();
  const auto decimal = numeric_to_decimal(payload_of(value));
  if (!decimal || decimal->scale != type.scale ||
      magnitude(decimal->unscaled) >= kPowersOfTen[type.precision]) {
    return false;
  }
  out.append_integer(decimal->unscaled);
  return true;
}

bool encode_date(DateADT date, Column& out) {
  if (DATE_NOT_FINITE(date)) {
    out.append(DATE_IS_NOEND(date) ? kInfiniteDate : -kInfiniteDate);
  } else {
    out.append(date + kEpochShiftDays);
  }
  return true;
}

bool encode_timestamp(Timestamp timestamp, Column& out) {
  if (TIMESTAMP_NOT_FINITE(timestamp)) {
    out.append(TIMESTAMP_IS_NOEND(timestamp) ? kInfiniteTimestamp : -kInfiniteTimestamp);
    return true;
  }
  if (timestamp >= kInfiniteTimestamp - kEpochShiftMicros) return false;
  out.append(timestamp + kEpochShiftMicros);
  return true;
}

bool encode_text(std::string_view text, Column& out) {
  if (is_engine_text(text)) {
    out.append_string(text);
    return true;
  }
  if (const auto readable = to_utf8(text)) out.append_string(*readable);  // for other tools
  return false;
}

bool encode_padded(std::string_view text, int padded_length, Column& out) {
  const std::string_view trimmed = text.substr(0, text.find_last_not_of(' ') + 1);
  if (!encode_text(trimmed, out)) return false;
  if (padded_length == 0) return trimmed.size() == text.size();
  return std::cmp_equal(count_characters(text), padded_length);
}

// jsonb prints at any depth, but parses only as deep as the stack allows.
bool is_shallow_json(std::string_view json) {
  constexpr int kSafeDepth = 200;
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size() && depth <= kSafeDepth; ++i) {
    const char c = json[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth <= kSafeDepth;
}

bool encode_printed(const Codec& codec, Datum value, Column& out) {
  const std::string_view text =
      pg::call([&] { return DatumGetCString(DirectFunctionCall1(codec.print, value)); });
  return encode_text(text, out) && (codec.type.kind != Kind::Json || is_shallow_json(text));
}

void encode_raw(const Codec::Shape& shape, Datum value, Column& out) {
  if (shape.by_value) {
    out.append_string(bytes_of(value).substr(0, shape.length));
  } else if (shape.length > 0) {
    out.append_string({DatumGetPointer(value), static_cast<size_t>(shape.length)});
  } else {
    out.append_string(payload_of(value));
  }
}

bool encode_scalar(const Codec& codec, Datum value, Column& out) {
  switch (codec.form) {
    case Form::Same:
      out.append_integer(value);
      return true;
    case Form::Numeric:
      return encode_numeric(value, out);
    case Form::Date:
      return encode_date(DatumGetDateADT(value), out);
    case Form::Time:
      if (DatumGetTimeADT(value) == kMicrosPerDay) return false;  // Parquet has no 24:00
      out.append(DatumGetTimeADT(value));
      return true;
    case Form::Timestamp:
      return encode_timestamp(DatumGetTimestamp(value), out);
    case Form::Uuid:
      out.append(uuid_from_bytes({DatumGetPointer(value), UUID_LEN}));
      return true;
    case Form::Interval: {
      const Interval* interval = DatumGetIntervalP(value);
      out.append(IntervalParts{interval->month, interval->day, interval->time});
      return true;
    }
    case Form::Text:
      return encode_text(payload_of(value), out);
    case Form::Padded:
      return encode_padded(payload_of(value), codec.padded_length, out);
    case Form::Printed:
      return encode_printed(codec, value, out);
    case Form::Bytes:
    case Form::Raw:
      encode_raw(codec.form == Form::Raw ? codec.shape : Codec::Shape{}, value, out);
      return true;
  }
  std::unreachable();
}

bool encode_array(const Codec& codec, Datum value, Column& out) {
  ArrayType* array = pg::call([&] { return DatumGetArrayTypeP(value); });
  if (ARR_NDIM(array) > 1 || (ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] != 1)) return false;
  Datum* elements = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  const Codec::Shape& shape = codec.element;
  pg::call(deconstruct_array, array, ARR_ELEMTYPE(array), shape.length, shape.by_value,
           shape.alignment, &elements, &nulls, &count);
  for (int i = 0; i < count; ++i) {
    if (nulls[i]) {
      out.elements().append_null();
    } else if (!encode_scalar(codec, elements[i], out.elements())) {
      return false;
    }
  }
  out.append_list();
  return true;
}

}  // namespace

size_t Codec::encode(Datum value, Column& values, Column& exact) const {
  const size_t row = values.size();
  const size_t before = values.memory();
  if (type.is_list ? encode_array(*this, value, values) : encode_scalar(*this, value, values)) {
    return values.memory() - before;
  }
  values.resize(row + 1);
  exact.resize(row);
  encode_raw(shape, value, exact);
  return values.memory() - before + exact.string(row).size();
}

}  // namespace tarn
