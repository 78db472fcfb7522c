// jsonb's operators on text, against a JSON library. Each may also leave its value to PostgreSQL.
#include <algorithm>

#include "common/json.h"
#include "harness.h"
#include "model/json_text.h"

namespace tarn::fuzz {
namespace {

using cli::Json;

bool has_within(const Json& whole, const Json& part) {
  if (!part.is_structured() || whole.type() != part.type()) return whole == part;
  for (auto wanted = part.begin(); wanted != part.end(); ++wanted) {
    bool is_found = false;
    for (auto own = whole.begin(); own != whole.end() && !is_found; ++own)
      is_found = (part.is_array() || own.key() == wanted.key()) && has_within(*own, *wanted);
    if (!is_found) return false;
  }
  return true;
}

bool has_key(const Json& document, const std::string& key) {
  if (document.is_object()) return document.contains(key);
  const Json text(key);
  return document == text || (document.is_array() && std::ranges::count(document, text) > 0);
}

// The library rounds longer numbers.
bool has_only_short_numbers(std::string_view text) {
  int digits = 0;
  return std::ranges::all_of(text, [&](char c) {
    digits = c == '.' || (c >= '0' && c <= '9') ? digits + 1 : 0;
    return digits < 15;
  });
}

bool is_same(const std::optional<JsonText>& found, const Json* expected) {
  return found ? expected != nullptr && cli::parse_json(found->text()) == *expected
               : expected == nullptr;
}

// A document, a key, and another document.
void check_jsonb(std::string_view input) {
  const std::string text = take_part(input);
  const std::string key = take_part(input);
  const std::string other = take_part(input);
  const auto ours = attempt([&] { return JsonText(text); });
  if (!ours) return;
  const auto field = attempt([&] { return ours->field(key); });
  const auto last = attempt([&] { return ours->step("-1"); });
  const auto length = attempt([&] { return ours->array_length(); });
  const auto printed = attempt([&] { return ours->as_text(); });
  const auto has = attempt([&] { return ours->has(key); });
  const auto contains = attempt([&] { return ours->contains(JsonText(other)); });
  std::ignore = attempt([&] { return ours->step(key); });

  const auto parse = [](const std::string& each) {  // the library would skip a byte-order mark
    return each.starts_with('\xEF') ? std::nullopt : cli::parse_json(each);
  };
  const auto parsed = parse(text);
  if (!parsed) return;
  const Json& document = *parsed;
  require(ours->type_name() == document.type_name());
  if (field) require(is_same(*field, document.contains(key) ? &document[key] : nullptr));
  if (document.is_array()) {
    require(length == std::ssize(document));
    require(is_same(last.value(), document.empty() ? nullptr : &document.back()));
  }
  if (printed && *printed)
    require(document.is_string() ? document == Json(**printed) : parse(**printed) == document);
  if (has) require(*has == has_key(document, key));
  const auto part = parse(other);
  if (!contains || !part || !has_only_short_numbers(text + ' ' + other)) return;
  const bool is_bare = document.is_array() && !part->is_structured();
  require(*contains == has_within(document, is_bare ? *parse('[' + other + ']') : *part));
}

Seeds jsonb_seeds() {
  return {R"({"a": [1, 2.50, {"b": null}], "c\n": "\u0001\"", "a": [true, 7]})"s + '\0' + "a" +
              '\0' + R"({"a": [7.0]})",
          R"([ "x", -0.1, [[]], {"k": false}, 1e3 ])"s + '\0' + "x" + '\0' + R"("x")", R"("\/\t")"};
}

const Registration kJsonb{{"jsonb", check_jsonb, jsonb_seeds}};

}  // namespace
}  // namespace tarn::fuzz
