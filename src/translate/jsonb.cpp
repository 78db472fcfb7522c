// jsonb, which the engine holds as text. Its functions fail on JSON that they cannot vouch for.
#include "translate/allow_list.h"
#include "translate/text_casts.h"

namespace tarn::translate {
namespace {

Rule on_json(const char* pattern) {
  return [=](const Call& call) {
    call.context.can_fail = true;
    return computed(call.result_type, ir::call(pattern, sql_of(call.arguments)));
  };
}

// The arguments after the first are the elements of the path.
Rule at_path(const char* pattern) {
  return [=](const Call& call) {
    constexpr size_t kLongestPath = 50;
    if (call.arguments.size() > kLongestPath) refuse("a very long path");
    call.context.can_fail = true;
    ir::Expr json = call[0].sql;
    for (const Value& key : call.arguments | std::views::drop(1))
      json = ir::call("tarn_jsonb_step($0, $1)", {json, key.sql});
    return computed(call.result_type, ir::call(pattern, {json}));
  };
}

// The time that it takes grows with the product of both sizes, and cannot be interrupted.
Value json_contains(const Call& call) {
  constexpr size_t kLongestPart = 1000;
  if (constant_text(call[1], "a contained jsonb").size() > kLongestPart)
    refuse("a long contained jsonb");
  return on_json("tarn_jsonb_contains($*)")(call);
}

// A string keeps its quotes, so that it fails as it does in PostgreSQL.
Value json_to_scalar(const Call& call) {
  const Value text = computed(TEXTOID, ir::call("nullif($0, 'null')", {call[0].sql}));
  if (call.result_type != BOOLOID) return parse_text(call.context, text, call.result_type);
  const ir::Expr is_bad = ir::call("($0 NOT IN ('true', 'false'))", {text.sql});
  return computed(BOOLOID, call.context.guard(is_bad, ir::call("($0 = 'true')", {text.sql})));
}

}  // namespace

void allow_jsonb_functions(AllowList& list) {
  list.add({F_JSONB_OBJECT_FIELD}, on_json("tarn_jsonb_field($*)"));
  list.add({F_JSONB_OBJECT_FIELD_TEXT}, on_json("tarn_jsonb_text(tarn_jsonb_field($*))"));
  list.add({F_JSONB_ARRAY_ELEMENT}, on_json("tarn_jsonb_element($*)"));
  list.add({F_JSONB_ARRAY_ELEMENT_TEXT}, on_json("tarn_jsonb_text(tarn_jsonb_element($*))"));
  list.add({F_JSONB_EXTRACT_PATH}, at_path("$0"));
  list.add({F_JSONB_EXTRACT_PATH_TEXT}, at_path("tarn_jsonb_text($0)"));
  list.add({F_JSONB_EXISTS}, on_json("tarn_jsonb_has($*)"));
  list.add({F_JSONB_CONTAINS}, json_contains);
  list.add({F_JSONB_TYPEOF}, on_json("tarn_jsonb_type($0)"));
  list.add({F_JSONB_ARRAY_LENGTH}, on_json("CAST(tarn_jsonb_length($0) AS INTEGER)"));
  list.add({F_BOOL_JSONB, F_INT4_JSONB, F_INT8_JSONB, F_NUMERIC_JSONB}, json_to_scalar);
}

}  // namespace tarn::translate
