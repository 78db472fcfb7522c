#include "convert/codec.h"

#include "pg/guard.h"

namespace tarn {
namespace {

using Form = Codec::Form;

Codec::Shape shape_of(Oid type) {
  Codec::Shape shape{type};
  pg::call(get_typlenbyvalalign, type, &shape.length, &shape.by_value, &shape.alignment);
  return shape;
}

Codec printed(Kind kind, PGFunction print, PGFunction parse) {
  return {.form = Form::Printed, .type = {kind}, .print = print, .parse = parse};
}

Codec numeric_codec(int32 typmod) {
  if (typmod >= VARHDRSZ) {
    // A negative scale reads as a large one here.
    const int precision = (typmod - VARHDRSZ) / 0x10000;
    const int scale = (typmod - VARHDRSZ) % 0x10000;
    if (precision <= kMaxDigits && scale <= precision) {
      return {Form::Numeric, {Kind::Decimal, precision, scale}};
    }
  }
  return printed(Kind::NumericText, numeric_out, numeric_in);
}

Codec scalar_codec(Oid type, int32 typmod) {
  switch (type) {
    case BOOLOID:
      return {Form::Same, {Kind::Boolean}};
    case INT2OID:
      return {Form::Same, {Kind::Int16}};
    case INT4OID:
      return {Form::Same, {Kind::Int32}};
    case INT8OID:
    case MONEYOID:
      return {Form::Same, {Kind::Int64}};
    case FLOAT4OID:
      return {Form::Same, {Kind::Float32}};
    case FLOAT8OID:
      return {Form::Same, {Kind::Float64}};
    case NUMERICOID:
      return numeric_codec(typmod);
    case DATEOID:
      return {Form::Date, {Kind::Date}};
    case TIMEOID:
      return {Form::Time, {Kind::Time}};
    case TIMESTAMPOID:
      return {Form::Timestamp, {Kind::Timestamp}};
    case TIMESTAMPTZOID:
      return {Form::Timestamp, {Kind::TimestampTz}};
    case UUIDOID:
      return {Form::Uuid, {Kind::Uuid}};
    case INTERVALOID:
      return {Form::Interval, {Kind::Interval}};
    case TEXTOID:
    case VARCHAROID:
      return {Form::Text, {Kind::Text}};
    case BPCHAROID:
      return {Form::Padded, {Kind::Text}, std::max(typmod - VARHDRSZ, 0)};
    case JSONOID:
      return {Form::Text, {Kind::Json}};
    case BYTEAOID:
      return {Form::Bytes, {Kind::Blob}};
    case JSONBOID:
      return printed(Kind::Json, jsonb_out, jsonb_in);
    case INETOID:
      return printed(Kind::Text, inet_out, inet_in);
    case CIDROID:
      return printed(Kind::Text, cidr_out, cidr_in);
    case MACADDROID:
      return printed(Kind::Text, macaddr_out, macaddr_in);
    case MACADDR8OID:
      return printed(Kind::Text, macaddr8_out, macaddr8_in);
    case BITOID:
    case VARBITOID:
      return printed(Kind::Text, varbit_out, varbit_in);
    case TIMETZOID:
      return printed(Kind::Text, timetz_out, timetz_in);
    case PG_LSNOID:
      return printed(Kind::Text, pg_lsn_out, pg_lsn_in);
    default:
      // The text of an enum or a row type changes with ALTER TYPE; the bytes do not.
      return {Form::Raw, {Kind::Blob}};
  }
}

}  // namespace

Codec Codec::of(Oid type_oid, int32 typmod) {
  const Oid base = pg::call(getBaseTypeAndTypmod, type_oid, &typmod);
  Codec codec = scalar_codec(base, typmod);
  const Oid element = pg::call(get_element_type, base);
  if (element != InvalidOid && pg::call(get_array_type, element) == base) {
    const Oid element_base = pg::call(getBaseTypeAndTypmod, element, &typmod);
    const Codec list = scalar_codec(element_base, typmod);
    if (list.form != Form::Raw && list.form != Form::Interval) {
      codec = list;
      codec.type.is_list = true;
      codec.element = shape_of(element);
    }
  }
  codec.shape = shape_of(base);
  return codec;
}

std::string_view payload_of(Datum value) {
  auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored)) {
    stored = pg::call(pg_detoast_datum_packed, stored);
  }
  return {VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

Datum make_varlena(std::string_view payload, size_t trailing_blanks) {
  const size_t bytes = VARHDRSZ + payload.size() + trailing_blanks;
  auto* result = static_cast<varlena*>(palloc(bytes));
  SET_VARSIZE(result, bytes);
  std::fill_n(std::ranges::copy(payload, VARDATA(result)).out, trailing_blanks, ' ');
  return PointerGetDatum(result);
}

}  // namespace tarn
