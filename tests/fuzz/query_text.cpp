// The lexer that takes the constants out of statements, for the data catalog.
#include "openmetadata/query_text.h"

#include "base/text.h"
#include "harness.h"

namespace tarn::fuzz {
namespace {

void check_query_text(std::string_view input) {
  using openmetadata::normalize;
  const std::string source = take_part(input);
  const char* read_up_to = source.data();
  for (const std::string_view constant : normalize(source).constants) {
    require(constant.begin() >= read_up_to && constant.end() <= source.data() + source.size());
    read_up_to = constant.end();
  }
  // However it is quoted, nothing of a value is left.
  const auto is_hidden = [](const std::string& literal) {
    return normalize("SELECT " + literal + " FROM t").text == "SELECT $1 FROM t";
  };
  std::string escaped;
  for (const char c : source) escaped += c == '\\' || c == '\'' ? "\\"s + c : std::string(1, c);
  require(is_hidden("E'" + escaped + '\''));
  require(is_hidden(enclose(source, '\'')) || (source + '\'').contains("\\'"));
  require(is_hidden("$q$" + source + "$q$") || source.contains("$q"));
}

const Registration kQueryText{
    {"query_text", check_query_text, [] {
       return Seeds{R"(SELECT -1.5e+3, 'a''b', E'\'', $t$x$t$, $2, U&'a', "n""" FROM t -- c)",
                    "SELECT a /* x /* y */ */ FROM t WHERE b IS NOT true AND c BETWEEN -1 AND 0x1F "
                    "GROUP BY 1, (2) ORDER BY 2 DESC LIMIT 'a'\n'b'; SELECT 2"};
     }}};

}  // namespace
}  // namespace tarn::fuzz
