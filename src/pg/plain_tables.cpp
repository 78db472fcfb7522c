#include "pg/plain_tables.h"

#include "pg/once.h"

extern "C" {
#include <catalog/pg_am.h>
#include <utils/inval.h>
}

namespace tarn::pg {
namespace {

// Runs under pg::call.
bool look_up_plain(Oid relation) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (tuple == nullptr) return false;
  const auto* form = static_cast<Form_pg_class>(GETSTRUCT(tuple));
  const bool is_plain = form->relkind == RELKIND_RELATION && form->relam == HEAP_TABLE_AM_OID &&
                        form->relpersistence != RELPERSISTENCE_TEMP && !form->relispartition &&
                        !form->relhassubclass;
  ReleaseSysCache(tuple);
  return is_plain;
}

}  // namespace

bool is_plain_table(Oid relation) {
  using detail::known_plain;
  if (is_known_plain(relation)) return true;
  call_once([] {
    CacheRegisterSyscacheCallback(
        RELOID, [](Datum, int, uint32) { known_plain.fill(InvalidOid); }, Datum{0});
  });
  if (!call(look_up_plain, relation)) return false;
  known_plain[relation % known_plain.size()] = relation;
  return true;
}

}  // namespace tarn::pg
