// to_char of timestamps, for the numbers and English names that the engine's strftime has.
#include "translate/allow_list.h"
#include "translate/dates.h"

namespace tarn::translate {
namespace {

struct FormatWord {
  std::string_view word;
  std::string_view format;      // for strftime
  std::string_view expression;  // of the timestamp, where that has none
};

// A word comes before those that it starts with.
constexpr auto kFormatWords = std::to_array<FormatWord>({
    {"YYYY", "%Y"},
    {"yyyy", "%Y"},
    {"YY", "%y"},
    {"yy", "%y"},
    {"MM", "%m"},
    {"mm", "%m"},
    {"DDD", "%j"},
    {"ddd", "%j"},
    {"DD", "%d"},
    {"dd", "%d"},
    {"HH24", "%H"},
    {"hh24", "%H"},
    {"HH12", "%I"},
    {"hh12", "%I"},
    {"MI", "%M"},
    {"mi", "%M"},
    {"SS", "%S"},
    {"ss", "%S"},
    {"MS", "%g"},
    {"US", "%f"},
    {"AM", "%p"},
    {"PM", "%p"},
    {"IW", "%V"},
    {"IYYY", "%G"},
    {"FMMonth", "%B"},
    {"FMDay", "%A"},
    {"Month", {}, "rpad(strftime($0, '%B'), 9, ' ')"},
    {"Day", {}, "rpad(strftime($0, '%A'), 9, ' ')"},
    {"Mon", "%b"},
    {"Dy", "%a"},
    {"MON", {}, "upper(strftime($0, '%b'))"},
    {"DY", {}, "upper(strftime($0, '%a'))"},
    {"Q", {}, "CAST(quarter($0) AS VARCHAR)"},
});

Value format_time(const Call& call) {
  constexpr size_t kLongestFormat = 100;
  std::string_view rest = constant_text(call[1], "a format");
  // SSSS is a word of its own.
  if (rest.empty() || rest.size() > kLongestFormat ||
      ascii_lower(std::string(rest)).contains("ssss"))
    refuse("this format of to_char");
  const ir::Expr local = to_local(call.context, call[0]).sql;
  std::vector<ir::Expr> pieces;
  std::string format;
  const auto finish_format = [&] {
    if (format.empty()) return;
    pieces.push_back(ir::call("strftime($0, $1)",
                              {local, ir::literal({Kind::Text}, std::exchange(format, {}))}));
  };
  for (bool is_quoted = false; !rest.empty();) {
    const auto* word = std::ranges::find_if(
        kFormatWords, [&](const FormatWord& each) { return rest.starts_with(each.word); });
    if (is_quoted || word == kFormatWords.end()) {
      const char mark = rest.front();
      rest.remove_prefix(1);
      if (mark == '"') {
        is_quoted = !is_quoted;
      } else if (is_quoted ? mark != '\\' && mark != '%'
                           : std::string_view(" -/:.,_").contains(mark)) {
        format += mark;
      } else {
        refuse("this format of to_char");
      }
      continue;
    }
    rest.remove_prefix(word->word.size());
    format += word->format;
    if (word->expression.empty()) continue;
    finish_format();
    pieces.push_back(ir::call(std::string(word->expression), {local}));
  }
  finish_format();
  if (pieces.empty()) refuse("this format of to_char");
  ir::Expr text = pieces.front();
  for (const ir::Expr& piece : pieces | std::views::drop(1))
    text = ir::call("($0 || $1)", {text, piece});
  return computed(TEXTOID, text);
}

}  // namespace

void allow_date_formats(AllowList& list) {
  list.add({F_TO_CHAR_TIMESTAMP_TEXT, F_TO_CHAR_TIMESTAMPTZ_TEXT}, format_time);
}

}  // namespace tarn::translate
