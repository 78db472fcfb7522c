#include "translate/collations.h"

#if __has_include(<gnu/libc-version.h>)
#include <gnu/libc-version.h>
#endif

extern "C" {
#include <catalog/pg_collation.h>
#include <catalog/pg_database.h>
}

#include "pg/guard.h"
#include "translate/icu.h"

namespace tarn::translate {
namespace {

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

engine::TextOrder libc_order(const pg_locale_struct& locale) {
  return [libc = locale.info.lt](std::string_view a, std::string_view b) {
    thread_local std::array<std::string, 2> terminated;
    return strcoll_l(terminated[0].assign(a).c_str(), terminated[1].assign(b).c_str(), libc);
  };
}

}  // namespace

const pg_locale_struct& locale_of(Oid collation) {
  if (collation == InvalidOid) refuse("text without a collation");
  return *pg::call(pg_newlocale_from_collation, collation);
}

void refuse_under(std::string_view what, Oid collation) {
  refuse(fmt("{} under collation \"{}\"", what, pg::call(get_collation_name, collation)));
}

void require_deterministic(Oid collation) {
  if (!locale_of(collation).deterministic) refuse_under("comparing text", collation);
}

bool has_byte_order(Oid collation) {
  const pg_locale_struct& locale = locale_of(collation);
  return locale.collate_is_c ||
         (locale.provider == COLLPROVIDER_LIBC && libc_has_true_c_utf8() && is_c_utf8(collation));
}

void require_byte_order(Oid collation) {
  if (!has_byte_order(collation)) refuse_under("ordering text", collation);
}

bool is_linguistic(const Value& value, Oid collation) {
  return value.type().is(Kind::Text) && collation != InvalidOid && !has_byte_order(collation);
}

// The server keeps a locale for the life of the backend, so these can too.

ir::Expr collation_order(Oid collation) {
  static std::map<Oid, int64_t> lent;
  require_deterministic(collation);
  const pg_locale_struct& locale = locale_of(collation);
  int64_t& order = lent[collation];
  if (order == 0)
    order =
        engine::lend(locale.provider == COLLPROVIDER_ICU ? icu_order(locale) : libc_order(locale));
  return integer(order, Kind::Int64);
}

ir::Expr collation_key(const Value& text, Oid collation) {
  static std::map<Oid, int64_t> lent;
  require_deterministic(collation);
  const pg_locale_struct& locale = locale_of(collation);
  if (locale.provider != COLLPROVIDER_ICU) refuse_under("sorting text", collation);
  int64_t& mapping = lent[collation];
  if (mapping == 0) mapping = engine::lend(icu_sort_key(locale));
  return ir::call("tarn_map_bytes($0, $1)", {text.sql, integer(mapping, Kind::Int64)});
}

}  // namespace tarn::translate
