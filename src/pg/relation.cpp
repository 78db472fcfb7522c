#include "pg/relation.h"

extern "C" {
#include <catalog/pg_am.h>
#include <commands/defrem.h>
}

namespace tarn::pg {
namespace {

Oid handler_of(Oid access_method) {
  HeapTuple tuple = SearchSysCache1(AMOID, ObjectIdGetDatum(access_method));
  if (tuple == nullptr) return InvalidOid;
  const Oid handler = static_cast<Form_pg_am>(GETSTRUCT(tuple))->amhandler;
  ReleaseSysCache(tuple);
  return handler;
}

}  // namespace

Oid lake_access_method() { return call(get_am_oid, "lake", true); }

bool is_lake_table(Oid relation) {
  const Oid method = call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (tuple == nullptr) return InvalidOid;
    const auto* form = static_cast<Form_pg_class>(GETSTRUCT(tuple));
    const Oid found = RELKIND_HAS_TABLE_AM(form->relkind) ? form->relam : InvalidOid;
    ReleaseSysCache(tuple);
    return found;
  });
  if (method == InvalidOid || method == HEAP_TABLE_AM_OID) return false;
  // CREATE ACCESS METHOD can give the handler a second name.
  const Oid lake = lake_access_method();
  return method == lake || call(handler_of, method) == call(handler_of, lake);
}

}  // namespace tarn::pg
