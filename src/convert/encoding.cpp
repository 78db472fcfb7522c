#include "convert/encoding.h"

#include "base/bytes.h"
#include "pg/guard.h"

namespace tarn {
namespace {

bool is_utf8(std::string_view text) {
  const int length = static_cast<int>(text.size());
  return pg_encoding_verifymbstr(PG_UTF8, text.begin(), length) == length;
}

}  // namespace

bool is_engine_text(std::string_view text) {
  return is_ascii(text) || (GetDatabaseEncoding() == PG_UTF8 && is_utf8(text));
}

std::optional<std::string> to_utf8(std::string_view text) {
  const int encoding = GetDatabaseEncoding();
  if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII || is_ascii(text)) {
    return is_utf8(text) ? std::optional<std::string>(text) : std::nullopt;
  }
  const Oid conversion = pg::call(FindDefaultConversionProc, encoding, PG_UTF8);
  if (conversion == InvalidOid || text.size() >= MaxAllocSize / MAX_CONVERSION_GROWTH) {
    return std::nullopt;
  }
  std::string source(text);
  std::string converted((text.size() * MAX_CONVERSION_GROWTH) + 1, '\0');
  const auto bytes = [](std::string& of) { return reinterpret_cast<unsigned char*>(of.data()); };
  const int consumed = pg::call(pg_do_encoding_conversion_buf, conversion, encoding, PG_UTF8,
                                bytes(source), static_cast<int>(source.size()), bytes(converted),
                                static_cast<int>(converted.size()), true);
  if (std::cmp_not_equal(consumed, text.size())) return std::nullopt;
  converted.resize(converted.find('\0'));
  return converted;
}

}  // namespace tarn
