// text, varchar and char(n). The engine holds a char(n) without its trailing blanks.
#include "base/text.h"
#include "translate/allow_list.h"
#include "translate/collations.h"
#include "translate/letter_case.h"
#include "translate/text_casts.h"

namespace tarn::translate {
namespace {

Value apply(const Call& call, const std::string& pattern) {
  constexpr Bounds kLengths{0, MaxAllocSize};
  return computed(call.result_type, ir::call(pattern, sql_of(call.arguments)), kLengths);
}

Rule plain(const char* pattern) {
  return [=](const Call& call) { return apply(call, pattern); };
}

Rule searching(const char* pattern) {
  return [=](const Call& call) {
    require_deterministic(call.collation);
    return apply(call, pattern);
  };
}

// The engine counts a start below 1 from the end, and a negative length backwards.
Value substring(Call call) {
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    const Bounds allowed{i == 1 ? 1.0 : 0.0, HUGE_VAL};
    if (call[i].is_constant && !call[i].bounds.is_within(allowed))
      refuse("substring from before the start, or of negative length");
    call.arguments[i] = require_within(call.context, call[i], allowed);
  }
  return apply(call, "substring($*)");
}

Rule pad(const char* pattern) {
  return [=](const Call& call) {
    constexpr int kLongestPadding = 1024;
    const int64_t length = constant_integer(call[1], "a length");
    if (length < 0 || length > kLongestPadding || constant_text(call[2], "a filling").empty())
      refuse("padding with nothing, or to a negative or great length");
    return apply(call, pattern);
  };
}

Rule end_of_string(const char* pattern) {
  return [=](const Call& call) {
    if (constant_integer(call[1], "a length") == PG_INT32_MIN) refuse("the smallest length");
    return apply(call, pattern);
  };
}

Value split_part(const Call& call) {
  if (constant_text(call[1], "a delimiter").empty() || constant_integer(call[2], "a field") == 0) {
    refuse("split_part with an empty delimiter, or field 0");
  }
  return searching("split_part($*)")(call);
}

// The engine makes 2,048 strings at a time, outside its memory limit.
void require_short_constants(const Call& call) {
  constexpr size_t kLongestConstant = 4096;
  for (const Value& part : call.arguments) {
    if (part.constant && part.type().is_string() &&
        constant_text(part, "text").size() > kLongestConstant) {
      refuse("joining a long constant to text");
    }
  }
}

Value concatenate(const Call& call) {
  require_short_constants(call);
  return apply(call, "($0 || $1)");
}

Value replace(const Call& call) {
  constexpr size_t kMostGrowth = 8;
  if (constant_text(call[2], "a replacement").size() > kMostGrowth) refuse("a long replacement");
  return searching("replace($*)")(call);
}

Rule change_case(LetterCase wanted) {
  return [=](const Call& call) { return in_case(call.context, call[0], wanted, call.collation); };
}

struct Pattern {
  bool has_escape = false;
  bool ignores_padding = false;
};

Pattern examine(const std::string& text) {
  // The engine backtracks over such patterns, and cannot be interrupted meanwhile.
  constexpr int kMostWildcards = 1;  // besides one at the end
  Pattern pattern{.has_escape = text.contains('\\')};
  int wildcards = 0;
  bool ends_in_wildcard = false;
  for (size_t i = 0; i < text.size(); ++i) {
    ends_in_wildcard = text[i] == '%';
    wildcards += ends_in_wildcard ? 1 : 0;
    if (text[i] == '\\') ++i;
    if (i == text.size()) refuse("a LIKE pattern that ends in an escape");
  }
  if ((pattern.has_escape || text.contains('_')) &&
      wildcards - (ends_in_wildcard ? 1 : 0) > kMostWildcards) {
    refuse("a LIKE pattern with many wildcards of both kinds");
  }
  pattern.ignores_padding = ends_in_wildcard && text.find_first_of(" _") == std::string::npos;
  return pattern;
}

Rule like(const char* word, bool ignores_case) {
  return [=](Call call) {
    require_deterministic(call.collation);
    std::string text = constant_text(call[1], "a LIKE pattern");
    const Pattern pattern = examine(text);
    Value& subject = call.arguments[0];
    if (subject.codec.padded_length > 0 && !pattern.ignores_padding) {
      subject.sql =
          ir::call("rpad($0, $1, ' ')", {subject.sql, integer(subject.codec.padded_length)});
    }
    if (ignores_case) {
      subject = in_case(call.context, subject, LetterCase::Lower, call.collation);
      text = in_case(text, LetterCase::Lower, call.collation);
      call.arguments[1] = constant(call[1].codec, text);
    }
    return apply(call, fmt("($0 {} $1{})", word, pattern.has_escape ? " ESCAPE '\\'" : ""));
  };
}

}  // namespace

Value concatenate_all(const Call& call, bool has_separator) {
  require_short_constants(call);
  std::vector<ir::Expr> parts;
  for (const Value& part : call.arguments) parts.push_back(print_value(call.context, part));
  return computed(TEXTOID,
                  ir::call(has_separator ? "concat_ws($*)" : "concat($*)", std::move(parts)));
}

void allow_text_functions(AllowList& list) {
  list.add({F_TEXT_BPCHAR}, [](const Call& call) {
    Value text = computed(TEXTOID, call[0].sql);
    text.origin = call[0].origin;
    return text;
  });
  list.add({F_TEXTCAT}, concatenate);
  list.add({F_TEXTLEN, F_LENGTH_TEXT, F_CHAR_LENGTH_TEXT, F_LENGTH_BPCHAR, F_CHAR_LENGTH_BPCHAR},
           plain("CAST(length($0) AS INTEGER)"));
  list.add({F_OCTET_LENGTH_TEXT}, plain("CAST(strlen($0) AS INTEGER)"));
  list.add({F_BTRIM_TEXT}, plain("trim($0, ' ')"));
  list.add({F_LTRIM_TEXT}, plain("ltrim($0, ' ')"));
  list.add({F_RTRIM_TEXT}, plain("rtrim($0, ' ')"));
  list.add({F_SUBSTRING_TEXT_INT4, F_SUBSTRING_TEXT_INT4_INT4, F_SUBSTR_TEXT_INT4,
            F_SUBSTR_TEXT_INT4_INT4},
           substring);
  list.add({F_BTRIM_TEXT_TEXT}, plain("trim($*)"));
  list.add({F_LTRIM_TEXT_TEXT}, plain("ltrim($*)"));
  list.add({F_RTRIM_TEXT_TEXT}, plain("rtrim($*)"));
  list.add({F_LPAD_TEXT_INT4_TEXT}, pad("lpad($*)"));
  list.add({F_RPAD_TEXT_INT4_TEXT}, pad("rpad($*)"));
  list.add({F_MD5_TEXT}, plain("md5($0)"));
  list.add({F_LEFT}, end_of_string("left($*)"));
  list.add({F_RIGHT}, end_of_string("right($*)"));
  list.add({F_STRPOS, F_POSITION_TEXT_TEXT}, searching("CAST(instr($*) AS INTEGER)"));
  list.add({F_STARTS_WITH}, searching("starts_with($*)"));
  list.add({F_REPLACE}, replace);
  list.add({F_SPLIT_PART}, split_part);
  list.add({F_LOWER_TEXT}, change_case(LetterCase::Lower));
  list.add({F_UPPER_TEXT}, change_case(LetterCase::Upper));
  list.add({F_TEXTLIKE, F_BPCHARLIKE}, like("LIKE", false));
  list.add({F_TEXTNLIKE, F_BPCHARNLIKE}, like("NOT LIKE", false));
  list.add({F_TEXTICLIKE, F_BPCHARICLIKE}, like("LIKE", true));
  list.add({F_TEXTICNLIKE, F_BPCHARICNLIKE}, like("NOT LIKE", true));
}

}  // namespace tarn::translate
