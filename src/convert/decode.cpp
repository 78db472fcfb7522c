// Codec: from engine vectors to Datums. All of it runs under pg::call.
#include "convert/codec.h"

extern "C" {
#include <utils/date.h>
#include <utils/timestamp.h>
#include <utils/uuid.h>
}

#include "convert/encoding.h"
#include "convert/numeric.h"

namespace tarn {
namespace {

using Form = Codec::Form;

Datum copy_bytes(std::string_view bytes) {
  return PointerGetDatum(memcpy(palloc(bytes.size()), &bytes.front(), bytes.size()));
}

// An outside file can hold values that the server cannot.
void require_in_range(bool is_in_range, const char* type) {
  if (is_in_range) return;
  ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("%s out of range", type));
}

Datum decode_text(std::string_view text) {
  if (text.contains('\0')) report_invalid_encoding(PG_UTF8, "", 1);
  return make_varlena(text);
}

Datum decode_time(int64_t micros) {
  require_in_range(micros >= 0 && micros <= kMicrosPerDay, "time");
  return TimeADTGetDatum(micros);
}

Datum decode_date(int32_t days) {
  if (days == kInfiniteDate) return DateADTGetDatum(DATEVAL_NOEND);
  if (days == -kInfiniteDate) return DateADTGetDatum(DATEVAL_NOBEGIN);
  require_in_range(IS_VALID_DATE(int64_t{days} - kEpochShiftDays), "date");
  return DateADTGetDatum(days - kEpochShiftDays);
}

Datum decode_timestamp(int64_t micros) {
  if (micros == kInfiniteTimestamp) return TimestampGetDatum(DT_NOEND);
  if (micros == -kInfiniteTimestamp) return TimestampGetDatum(DT_NOBEGIN);
  require_in_range(micros >= MIN_TIMESTAMP + kEpochShiftMicros, "timestamp");
  return TimestampGetDatum(micros - kEpochShiftMicros);
}

Datum decode_uuid(Int128 uuid) { return copy_bytes(bytes_of(uuid_bytes(uuid))); }

// These let the functions below read an engine's vector and a column of our own alike.

IntervalParts interval_at(const Column& values, size_t row) {
  return load<IntervalParts>(values.data(), row);
}

IntervalParts interval_at(const engine::Vector& values, size_t row) {
  return {values.member(0).at<int32_t>(row), values.member(1).at<int32_t>(row),
          values.member(2).at<int64_t>(row)};
}

Run list_at(const Column& lists, size_t row) {
  return {static_cast<int64_t>(lists.start(row)),
          static_cast<int64_t>(lists.end(row) - lists.start(row))};
}

Run list_at(const engine::Vector& lists, size_t row) { return lists.list(row); }

Datum decode_interval(IntervalParts parts) {
  return copy_bytes(
      bytes_of(Interval{.time = parts.micros, .day = parts.days, .month = parts.months}));
}

Datum decode_padded(std::string_view text, size_t padded_length) {
  return make_varlena(text, padded_length - std::min(padded_length, count_characters(text)));
}

Datum decode_scalar(const Codec& codec, const auto& values, size_t row) {
  switch (codec.form) {
    case Form::Same:
      return static_cast<Datum>(load_integer(values.data(), row, codec.type.element().width()));
    case Form::Numeric:
      return decimal_to_numeric(
          {load_integer(values.data(), row, codec.type.element().width()), codec.type.scale});
    case Form::Date:
      return decode_date(load<int32_t>(values.data(), row));
    case Form::Time:
      return decode_time(load<int64_t>(values.data(), row));
    case Form::Timestamp:
      return decode_timestamp(load<int64_t>(values.data(), row));
    case Form::Uuid:
      return decode_uuid(load<Int128>(values.data(), row));
    case Form::Interval:
      return decode_interval(interval_at(values, row));
    case Form::Text:
      return decode_text(values.string(row));
    case Form::Bytes:
      return make_varlena(values.string(row));
    case Form::Padded:
      return decode_padded(values.string(row), codec.padded_length);
    case Form::Printed: {
      const std::string_view text = values.string(row);
      return DirectFunctionCall3(codec.parse, CStringGetDatum(pnstrdup(text.begin(), text.size())),
                                 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
    }
    case Form::Raw:
      return codec.decode_exact(values.string(row));
  }
  std::unreachable();
}

Datum decode_array(const Codec& codec, const auto& lists, size_t row) {
  const Run list = list_at(lists, row);
  const auto& elements = lists.elements();
  auto* values = static_cast<Datum*>(palloc0(list.count * sizeof(Datum)));
  auto* nulls = static_cast<bool*>(palloc(list.count * sizeof(bool)));
  for (int64_t i = 0; i < list.count; ++i) {
    nulls[i] = elements.is_null(list.first + i);
    if (!nulls[i]) values[i] = decode_scalar(codec, elements, list.first + i);
  }
  int length = static_cast<int>(list.count);
  int lower_bound = 1;
  const Codec::Shape& shape = codec.element;
  return PointerGetDatum(construct_md_array(values, nulls, 1, &length, &lower_bound, shape.type,
                                            shape.length, shape.by_value, shape.alignment));
}

}  // namespace

Datum Codec::decode(const engine::Vector& values, size_t row) const {
  return type.is_list ? decode_array(*this, values, row) : decode_scalar(*this, values, row);
}

Datum Codec::decode(const Column& values, size_t row) const {
  return type.is_list ? decode_array(*this, values, row) : decode_scalar(*this, values, row);
}

Datum Codec::decode_exact(std::string_view bytes) const {
  if (shape.length < 0) return make_varlena(bytes);
  if (std::cmp_not_equal(bytes.size(), shape.length)) {
    ereport(
        ERROR, errcode(ERRCODE_DATA_CORRUPTED),
        errmsg("stored value of type %s has %zu bytes", format_type_be(shape.type), bytes.size()));
  }
  if (!shape.by_value) return copy_bytes(bytes);
  Datum aligned = 0;
  memcpy(&aligned, &bytes.front(), bytes.size());
  return fetch_att(&aligned, true, shape.length);
}

}  // namespace tarn
