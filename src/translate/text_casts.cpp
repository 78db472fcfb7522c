#include "translate/text_casts.h"

#include "pg/guard.h"
#include "translate/dates.h"
#include "translate/decimals.h"
#include "translate/integers.h"

namespace tarn::translate {
namespace {

ir::Expr cast_if_like(Context& context, const Value& text, std::string_view form, Type type) {
  const ir::Expr is_other = ir::call(fmt("(NOT regexp_full_match($0, '{}'))", form), {text.sql});
  return checked_cast(context.guard(is_other, text.sql), type);
}

}  // namespace

Value parse_text(Context& context, const Value& text, Oid type) {
  const auto parsed = [&](std::string_view form, Bounds bounds = {}) {
    return computed(type, cast_if_like(context, text, form, Codec::of(type, -1).type), bounds);
  };
  switch (type) {
    case BOOLOID:
      return parsed("true|false|t|f");
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return parsed("-?[0-9]{1,19}");
    case FLOAT8OID:
      return parsed("-?[0-9]{1,30}([.][0-9]{1,30})?");
    case DATEOID:  // whatever DateStyle is
      return parsed("(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}", {-26'000, 48'000});
    case NUMERICOID: {
      // Room for the digits of a double, and for a sum or a factor.
      constexpr Type kWide{Kind::Decimal, 32, 17};
      Value number = decimal(cast_if_like(context, text, "-?[0-9]{1,15}([.][0-9]{1,17})?", kWide),
                             kWide, {-1e15, 1e15});
      number.shown_scale = scale_of_text(text.sql);
      return number;
    }
    default:
      refuse_cast(text, type);
  }
}

ir::Expr print_value(Context& context, const Value& value) {
  const Oid type = value.codec.shape.type;
  if (type == TEXTOID || type == VARCHAROID) return value.sql;
  if (type == INT2OID || type == INT4OID || type == INT8OID || type == UUIDOID)
    return cast(value.sql, {Kind::Text});
  if (type == DATEOID && DateStyle == USE_ISO_DATES)
    return cast(require_within(context, value, kOrdinaryDays).sql, {Kind::Text});
  refuse_cast(value, TEXTOID);
}

void refuse_cast(const Value& operand, Oid type) {
  refuse(fmt("a cast from {} to {}", type_name(operand), pg::call(format_type_be, type)));
}

}  // namespace tarn::translate
