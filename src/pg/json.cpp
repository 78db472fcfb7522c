#include "pg/json.h"

extern "C" {
#include <utils/json.h>
#include <utils/jsonb.h>
}

#include "pg/guard.h"

namespace tarn::pg {
namespace {

std::string json_string(const std::string& text) {
  return call([&] {
    StringInfo json = makeStringInfo();
    escape_json(json, text.c_str());
    return json->data;
  });
}

std::optional<std::string> text_of(const JsonbValue& value) {
  if (value.type == jbvString) return std::string(value.val.string.val, value.val.string.len);
  if (value.type != jbvNumeric) return std::nullopt;
  return call(numeric_normalize, value.val.numeric);
}

}  // namespace

std::string format_json(const JsonObject& object) {
  const auto member = [](const auto& each) {
    return fmt("{}: {}", json_string(each.first), json_string(each.second));
  };
  return fmt("{{{}}}", join(object, ", ", member));
}

std::optional<JsonObject> parse_json(const std::string& text) {
  JsonbIterator* members = call([&]() -> JsonbIterator* {
    ErrorSaveContext errors{T_ErrorSaveContext};
    Datum parsed = 0;
    const bool is_object =
        pg_verifymbstr(text.data(), static_cast<int>(text.size()), true) &&
        DirectInputFunctionCallSafe(jsonb_in, pstrdup(text.c_str()), InvalidOid, -1,
                                    reinterpret_cast<Node*>(&errors), &parsed) &&
        JB_ROOT_IS_OBJECT(DatumGetJsonbP(parsed));
    return is_object ? JsonbIteratorInit(&DatumGetJsonbP(parsed)->root) : nullptr;
  });
  if (members == nullptr) return std::nullopt;
  JsonObject object;
  JsonbValue value{};
  while (const JsonbIteratorToken token = call(JsonbIteratorNext, &members, &value, true)) {
    if (token != WJB_KEY && token != WJB_VALUE) continue;
    const std::optional<std::string> scalar = text_of(value);
    if (!scalar) return std::nullopt;
    (token == WJB_KEY ? object.emplace_back().first : object.back().second) = *scalar;
  }
  return object;
}

}  // namespace tarn::pg
