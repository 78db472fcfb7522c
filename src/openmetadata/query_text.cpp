#include "openmetadata/query_text.h"

#include <charconv>

#include "pg/server.h"

extern "C" {
#include <common/keywords.h>
#include <parser/parser.h>
}

namespace tarn::openmetadata {
namespace {

constexpr size_t kMostTextBytes = 10'000;

enum class Kind { End, Space, Comment, Word, QuotedName, Parameter, Number, String, Symbol };

struct Token {
  Kind kind = Kind::End;
  std::string_view text;

  [[nodiscard]] bool is(std::string_view word) const {
    return text.size() == word.size() &&
           pg_strncasecmp(text.begin(), word.begin(), word.size()) == 0;
  }
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_letter(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || IS_HIGHBIT_SET(c);
}

// For text that the server has parsed.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Token next() {
    const size_t start = at_;
    const Kind kind = read();
    at_ = std::min(at_, source_.size());
    return {kind, source_.substr(start, at_ - start)};
  }

  [[nodiscard]] char peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

 private:
  Kind read() {
    const char c = peek();
    if (c == '\0' || c == ';') return Kind::End;
    if (is_space(c)) return skip_while(Kind::Space, is_space);
    if (starts("--")) return line_comment();
    if (starts("/*")) return block_comment();
    if (c == '"') return quoted(Kind::QuotedName, false);
    if (c == '\'') return string(0, !standard_conforming_strings);
    if (c == '$') return dollar();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (is_letter(c)) return word();
    ++at_;
    return Kind::Symbol;
  }

  [[nodiscard]] bool starts(const char* pair) const {
    return peek() == pair[0] && peek(1) == pair[1];
  }

  Kind skip_while(Kind kind, auto holds) {
    while (peek() != '\0' && holds(peek())) ++at_;
    return kind;
  }

  Kind line_comment() {
    return skip_while(Kind::Comment, [](char c) { return c != '\n' && c != '\r'; });
  }

  Kind block_comment() {
    int depth = 0;
    do {
      const int step = starts("/*") ? 1 : (starts("*/") ? -1 : 0);
      depth += step;
      at_ += step != 0 ? 2 : 1;
    } while (depth > 0 && peek() != '\0');
    return Kind::Comment;
  }

  Kind quoted(Kind kind, bool has_escapes) {
    const char mark = source_[at_++];
    while (peek() != '\0' && (peek() != mark || peek(1) == mark)) {
      at_ += peek() == mark || (has_escapes && peek() == '\\') ? 2 : 1;
    }
    ++at_;
    return kind;
  }

  // A string that follows on another line continues it, escapes and all.
  Kind string(size_t prefix, bool has_escapes) {
    for (at_ += prefix;;) {
      quoted(Kind::String, has_escapes);
      const size_t end = at_;
      while (is_space(peek()) || starts("--")) read();
      if (peek() == '\'') continue;
      at_ = end;
      return Kind::String;
    }
  }

  Kind dollar() {
    const size_t start = at_++;
    if (is_digit(peek())) return skip_while(Kind::Parameter, is_digit);
    skip_while(Kind::String, [](char c) { return c != '$'; });
    const std::string_view tag = source_.substr(start, ++at_ - start);
    at_ = std::min(source_.find(tag, at_), source_.size()) + tag.size();
    return Kind::String;
  }

  Kind number() {
    const bool is_hexadecimal = (peek(1) | 0x20) == 'x';
    while (is_digit(peek()) || is_letter(peek()) || peek() == '.') {
      const bool is_exponent = !is_hexadecimal && (peek() | 0x20) == 'e';
      at_ += is_exponent && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
    }
    return Kind::Number;
  }

  Kind word() {
    const int letter = peek() | 0x20;
    if (peek(1) == '\'' && std::string_view("ebxn").contains(static_cast<char>(letter))) {
      return string(1, letter == 'e' || (letter == 'n' && !standard_conforming_strings));
    }
    if (letter == 'u' && peek(1) == '&' && peek(2) == '\'') return string(2, false);
    return skip_while(Kind::Word, [](char c) { return is_letter(c) || is_digit(c) || c == '$'; });
  }

  std::string_view source_;
  size_t at_ = 0;
};

int highest_parameter(std::string_view source) {
  int highest = 0;
  if (!source.contains('$')) return highest;
  Lexer lexer(source);
  for (Token token = lexer.next(); token.kind != Kind::End; token = lexer.next()) {
    if (token.kind != Kind::Parameter) continue;
    int number = 0;
    std::from_chars(token.text.begin() + 1, token.text.end(), number);
    highest = std::max(highest, number);
  }
  return highest;
}

// Whether a minus after it is a sign.
bool expects_operand(const Token& token) {
  if (token.kind == Kind::Symbol) return !token.is(")") && !token.is("]");
  if (token.kind != Kind::Word || token.is("end")) return false;
  const int keyword = ScanKeywordLookup(std::string(token.text).c_str(), &ScanKeywords);
  return token.is("between") ||
         (keyword >= 0 && ScanKeywordCategories[keyword] == RESERVED_KEYWORD);
}

// What the tokens so far say of the next one.
class Position {
 public:
  [[nodiscard]] bool is_constant(const Token& token, const Lexer& rest) const {
    switch (token.kind) {
      case Kind::String:
        return true;
      case Kind::Number:
        return !is_ordinal(rest);
      case Kind::Word:
        return (token.is("true") || token.is("false")) && !last_.is("is") &&
               !(last_.is("not") && before_last_.is("is"));
      default:
        return false;
    }
  }

  [[nodiscard]] bool is_sign(const Token& token, const Lexer& rest) const {
    return token.text == "-" && is_digit(rest.peek()) && expects_operand(last_);
  }

  void pass(const Token& token) {
    if (token.kind == Kind::Symbol) {
      depth_ += static_cast<int>(token.is("(") || token.is("[")) -
                static_cast<int>(token.is(")") || token.is("]"));
      if (depth_ < list_depth_) list_depth_ = -1;
    } else if (token.is("by")) {
      list_depth_ = last_.is("order") || last_.is("group") ? depth_ : -1;
    } else if (token.is("select") || token.is("values") || token.is("returning") ||
               token.is("limit")) {
      list_depth_ = -1;
    }
    before_last_ = std::exchange(last_, token);
  }

 private:
  // As in ORDER BY 2, 1: it names a column.
  [[nodiscard]] bool is_ordinal(Lexer rest) const {
    if (depth_ != list_depth_ || (!last_.is("by") && !last_.is(","))) return false;
    Token next = rest.next();
    while (next.kind == Kind::Space || next.kind == Kind::Comment) next = rest.next();
    return next.kind == Kind::End ||
           std::ranges::any_of(std::array{",", ")", "asc", "desc", "nulls", "having", "order",
                                          "limit", "offset", "fetch", "union"},
                               [&](const char* word) { return next.is(word); });
  }

  Token last_;
  Token before_last_;
  int depth_ = 0;
  int list_depth_ = -1;  // of the ORDER BY or GROUP BY that is open
};

}  // namespace

Normalized normalize(std::string_view source) {
  Normalized normalized;
  std::string& out = normalized.text;
  int parameters = highest_parameter(source);
  Lexer lexer(source);
  Position position;
  std::string_view gap;  // the first space since the last token
  for (Token token = lexer.next(); token.kind != Kind::End; token = lexer.next()) {
    if (token.kind == Kind::Space || token.kind == Kind::Comment) {
      if (gap.empty()) gap = token.kind == Kind::Space ? token.text : " ";
      continue;
    }
    // Where such a string ends depends on a setting, which can have changed since it was parsed.
    if (token.kind == Kind::String && std::string_view("'nN").contains(token.text[0]) &&
        token.text.contains("\\'")) {
      return {};
    }
    const char* start = token.text.begin();
    if (position.is_sign(token, lexer)) token = lexer.next();
    const bool is_constant = position.is_constant(token, lexer);
    if (out.size() + gap.size() + (is_constant ? 0 : token.text.size()) > kMostTextBytes) {
      out += " ...";
      break;
    }
    if (!out.empty()) out += gap;
    gap = {};
    if (is_constant) {
      out.append("$").append(std::to_string(++parameters));
      normalized.constants.emplace_back(start, token.text.end());
    } else {
      out += token.text;
    }
    position.pass(token);
  }
  return normalized;
}

}  // namespace tarn::openmetadata
