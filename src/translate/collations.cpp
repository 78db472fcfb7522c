#include "translate/collations.h"

#if __has_include(<gnu/libc-version.h>)
#include <gnu/libc-version.h>
#endif

extern "C" {
#include <catalog/pg_collation.h>
#include <catalog/pg_database.h>
#include <utils/formatting.h>
#include <utils/pg_locale.h>
}

#include "pg/guard.h"
#include "translate/context.h"

namespace tarn::translate {
namespace {

const pg_locale_struct& locale_of(Oid collation) {
  if (collation == InvalidOid) refuse("text without a collation");
  return *pg::call(pg_newlocale_from_collation, collation);
}

[[noreturn]] void refuse_under(std::string_view what, Oid collation) {
  refuse(fmt("{} under collation \"{}\"", what, pg::call(get_collation_name, collation)));
}

// glibc's C.UTF-8 is in code point order from 2.35 on.
bool libc_has_true_c_utf8() {
#if __has_include(<gnu/libc-version.h>)
  return strverscmp(gnu_get_libc_version(), "2.35") >= 0;
#else
  return false;
#endif
}

bool is_c_utf8(Oid collation) {
  const bool is_default = collation == DEFAULT_COLLATION_OID;
  const char* name = pg::call([&] {
    const int cache = is_default ? DATABASEOID : COLLOID;
    HeapTuple tuple =
        SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
    char* found = TextDatumGetCString(SysCacheGetAttrNotNull(
        cache, tuple, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate));
    ReleaseSysCache(tuple);
    return found;
  });
  return pg_strcasecmp(name, "C.UTF-8") == 0 || pg_strcasecmp(name, "C.utf8") == 0;
}

}  // namespace

void require_deterministic(Oid collation) {
  if (!locale_of(collation).deterministic) refuse_under("comparing text", collation);
}

void require_byte_order(Oid collation) {
  const pg_locale_struct& locale = locale_of(collation);
  if (locale.collate_is_c) return;
  if (locale.provider == COLLPROVIDER_LIBC && libc_has_true_c_utf8() && is_c_utf8(collation))
    return;
  refuse_under("ordering text", collation);
}

void require_plain_ascii_case(Oid collation) {
  require_deterministic(collation);
  constexpr std::string_view kLower = "abcdefghijklmnopqrstuvwxyz";
  constexpr std::string_view kUpper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (pg::call(str_toupper, kLower.begin(), kLower.size(), collation) != kUpper ||
      pg::call(str_tolower, kUpper.begin(), kUpper.size(), collation) != kLower) {
    refuse_under("changing case", collation);
  }
}

}  // namespace tarn::translate
