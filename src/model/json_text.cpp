#include "model/json_text.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

namespace tarn {
namespace {

constexpr int kDeepestJson = 100;
// What follows a backslash, and what that stands for. jsonb does not print the last.
constexpr std::string_view kJsonEscapes = "\"\\bfnrt/";
constexpr std::string_view kJsonEscaped = "\"\\\b\f\n\r\t/";

void require_json(bool holds) {
  if (!holds) throw Error(sqlstate::kInvalidParameterValue, "a JSON value is left to PostgreSQL");
}

bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

void skip_spaces(std::string_view& text) {
  while (!text.empty() && is_json_space(text.front())) text.remove_prefix(1);
}

bool skip_mark(std::string_view& text, char mark) {
  skip_spaces(text);
  const bool is_next = text.starts_with(mark);
  if (is_next) text.remove_prefix(1);
  return is_next;
}

// Removes the first value. What is inside it is checked only when it is read.
JsonText take_value(std::string_view& text) {
  skip_spaces(text);
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char c = text[end];
    if (c == '"') {
      for (++end; end < text.size() && text[end] != '"';) end += text[end] == '\\' ? 2 : 1;
      require_json(end < text.size());
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      if (depth-- == 0) break;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      break;
    }
  }
  const JsonText value(text.substr(0, end));
  text.remove_prefix(end);
  return value;
}

// A number, true, false or null, if that is how jsonb prints it.
std::string_view plain_word(std::string_view word) {
  if (word == "true" || word == "false" || word == "null") return word;
  const std::string_view size = word.substr(word.starts_with('-') ? 1 : 0);
  const bool is_negative_zero = size != word && size.find_first_not_of("0.") == std::string::npos;
  require_json(size.find_first_not_of("0123456789.") == std::string::npos && !is_negative_zero);
  return word;
}

std::string_view without_trailing_zeros(std::string_view word) {
  if (!word.contains('.')) return word;
  word = word.substr(0, word.find_last_not_of('0') + 1);
  return word.substr(0, word.size() - (word.ends_with('.') ? 1 : 0));
}

char32_t take_code_unit(std::string_view& text) {
  uint16_t unit = 0;
  require_json(text.size() >= 4 &&
               std::from_chars(text.begin(), text.begin() + 4, unit, 16).ptr == text.begin() + 4);
  text.remove_prefix(4);
  return unit;
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (const size_t escape = kJsonEscaped.find(c); escape < kJsonEscaped.size() - 1) {
      quoted += {'\\', kJsonEscapes[escape]};
    } else if (static_cast<uint8_t>(c) < ' ') {
      quoted += fmt("\\u{:04x}", int{c});
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace

JsonText::JsonText(std::string_view text) : text_(text) {
  skip_spaces(text_);
  while (!text_.empty() && is_json_space(text_.back())) text_.remove_suffix(1);
  require_json(!text_.empty());
}

template <typename Visit>
void JsonText::for_each_member(Visit visit) const {
  const char closing = is_object() ? '}' : ']';
  std::string_view rest = text_.substr(1);
  for (bool is_first = true; !skip_mark(rest, closing); is_first = false) {
    require_json(is_first || skip_mark(rest, ','));
    const JsonText key = take_value(rest);
    require_json(!is_object() || (key.is_string() && skip_mark(rest, ':')));
    visit(key, is_object() ? take_value(rest) : key);
  }
  require_json(rest.empty());
}

std::string_view JsonText::type_name() const {
  if (!is_scalar()) return is_object() ? "object" : "array";
  if (is_string()) return "string";
  if (text_ == "null") return text_;
  return text_ == "true" || text_ == "false" ? "boolean" : "number";
}

std::string JsonText::unquoted() const {
  require_json(text_.size() >= 2 && text_.ends_with('"'));
  std::string_view rest = text_.substr(1, text_.size() - 2);
  std::string plain;
  for (size_t mark = rest.find('\\'); mark != std::string_view::npos; mark = rest.find('\\')) {
    require_json(mark + 1 < rest.size());
    plain += rest.substr(0, mark);
    const char escape = rest[mark + 1];
    rest.remove_prefix(mark + 2);
    if (escape == 'u') {
      // jsonb escapes only control characters. What others mean depends on the server's encoding.
      const char32_t code = take_code_unit(rest);
      require_json(code > 0 && code < 0x80);
      plain += static_cast<char>(code);
    } else {
      require_json(kJsonEscapes.contains(escape));
      plain += kJsonEscaped[kJsonEscapes.find(escape)];
    }
  }
  return plain += rest;
}

bool JsonText::is_string(std::string_view wanted) const {
  if (!is_string()) return false;
  return text_.contains('\\') ? unquoted() == wanted : text_.substr(1, text_.size() - 2) == wanted;
}

std::optional<JsonText> JsonText::field(std::string_view key) const {
  std::optional<JsonText> found;
  if (!is_object()) return found;
  for_each_member([&](const JsonText& name, const JsonText& value) {
    if (name.is_string(key)) found = value;
  });
  return found;
}

int64_t JsonText::array_length() const {
  require_json(is_array());
  int64_t length = 0;
  for_each_member([&](const JsonText& /*key*/, const JsonText& /*value*/) { ++length; });
  return length;
}

std::optional<JsonText> JsonText::element(int64_t index) const {
  std::optional<JsonText> found;
  if (is_scalar() && (index == 0 || index == -1)) found = *this;  // jsonb holds it in an array
  if (!is_array()) return found;
  if (index < 0) index += array_length();
  for_each_member([&](const JsonText& /*key*/, const JsonText& value) {
    if (index-- == 0) found = value;
  });
  return found;
}

std::optional<JsonText> JsonText::step(std::string_view key) const {
  if (!is_array()) return field(key);
  if (key.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  int32_t index = 0;
  const auto [end, error] = std::from_chars(key.begin(), key.end(), index);
  require_json(error == std::errc() && end == key.end());
  return element(index);
}

std::string JsonText::printed(int depth) const {
  if (is_scalar()) return is_string() ? json_string(unquoted()) : std::string(plain_word(text_));
  require_json(depth < kDeepestJson);
  // Shorter keys come first.
  std::map<std::pair<size_t, std::string>, std::string> members;
  for_each_member([&](const JsonText& key, const JsonText& value) {
    if (is_array()) {
      members.emplace(std::pair(members.size(), ""), value.printed(depth + 1));
    } else {
      const std::string name = key.unquoted();
      members[{name.size(), name}] = json_string(name) + ": " + value.printed(depth + 1);
    }
  });
  return text_.front() + join(members, ", ", [](const auto& each) { return each.second; }) +
         text_.back();
}

std::optional<std::string> JsonText::as_text() const {
  if (text_ == "null") return std::nullopt;
  return is_string() ? unquoted() : printed(0);
}

bool JsonText::has(std::string_view key) const {
  if (is_scalar()) return is_string(key);
  bool is_found = false;
  for_each_member(
      [&](const JsonText& name, const JsonText& /*value*/) { is_found |= name.is_string(key); });
  return is_found;
}

bool JsonText::includes(const JsonText& part, int depth) const {
  if (type_name() != part.type_name()) return false;
  if (is_string()) return is_string(part.unquoted());
  if (is_scalar()) {
    return without_trailing_zeros(plain_word(text_)) ==
           without_trailing_zeros(plain_word(part.text_));
  }
  require_json(depth < kDeepestJson);
  bool has_all = true;
  part.for_each_member([&](const JsonText& key, const JsonText& wanted) {
    if (!std::exchange(has_all, false)) return;
    if (is_object()) {
      const std::optional<JsonText> own = field(key.unquoted());
      has_all = own && own->includes(wanted, depth + 1);
    } else {
      for_each_member([&](const JsonText& /*key*/, const JsonText& own) {
        has_all = has_all || own.includes(wanted, depth + 1);
      });
    }
  });
  return has_all;
}

bool JsonText::contains(const JsonText& part) const {
  // Only at the top does an array contain a bare scalar.
  if (is_array() && part.is_scalar()) return includes(JsonText(fmt("[{}]", part.text_)), 0);
  return includes(part, 0);
}

}  // namespace tarn
