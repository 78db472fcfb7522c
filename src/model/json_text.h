// jsonb's operators on the text that it prints, which is how it is stored.
//
// Other writers' files can hold any JSON, with other spaces, repeated keys or exponents. These give
// what PostgreSQL would after parsing it, or throw an Error.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn {

class JsonText {
 public:
  // The text must outlive this and all that is taken from it.
  explicit JsonText(std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::string_view type_name() const;

  [[nodiscard]] std::optional<JsonText> field(std::string_view key) const;  // ->
  [[nodiscard]] std::optional<JsonText> element(int64_t index) const;       // ->
  [[nodiscard]] std::optional<JsonText> step(std::string_view key) const;   // #>
  [[nodiscard]] std::optional<std::string> as_text() const;                 // ->>
  [[nodiscard]] int64_t array_length() const;
  [[nodiscard]] bool has(std::string_view key) const;       // ?
  [[nodiscard]] bool contains(const JsonText& part) const;  // @>

 private:
  [[nodiscard]] bool is_object() const { return text_.front() == '{'; }
  [[nodiscard]] bool is_array() const { return text_.front() == '['; }
  [[nodiscard]] bool is_string() const { return text_.front() == '"'; }
  [[nodiscard]] bool is_scalar() const { return !is_object() && !is_array(); }
  [[nodiscard]] bool is_string(std::string_view wanted) const;
  [[nodiscard]] bool includes(const JsonText& part, int depth) const;
  [[nodiscard]] std::string unquoted() const;
  [[nodiscard]] std::string printed(int depth) const;

  // Calls `visit(key, value)`. In an array the key is the value.
  template <typename Visit>
  void for_each_member(Visit visit) const;

  std::string_view text_;  // not empty, and without spaces around it
};

}  // namespace tarn
