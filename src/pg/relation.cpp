#include "pg/relation.h"

#include "pg/once.h"

extern "C" {
#include <catalog/pg_am.h>
#include <commands/defrem.h>
#include <utils/inval.h>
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

std::string qualified_name(Oid relation) {
  return call([&] {
    const char* name = get_rel_name(relation);
    if (name == nullptr) elog(ERROR, "relation %u has vanished", relation);
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)), name);
  });
}

Oid relation_owner(Oid relation) {
  return OpenRelation(relation, AccessShareLock)->rd_rel->relowner;
}

[[gnu::hot]] Oid lake_access_method() {
  static std::optional<Oid> known;
  if (known) return *known;
  call_once([] {
    CacheRegisterSyscacheCallback(AMOID, [](Datum, int, uint32) { known.reset(); }, Datum{0});
  });
  return known.emplace(call(get_am_oid, "lake", true));
}

bool is_lake_table(Oid relation) {
  const Oid method = call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (tuple == nullptr) return InvalidOid;
    const auto* form = static_cast<Form_pg_class>(GETSTRUCT(tuple));
    const Oid found = RELKIND_HAS_TABLE_AM(form->relkind) ? form->relam : InvalidOid;
    ReleaseSysCache(tuple);
    return found;
  });
  return is_lake_method(method);
}

bool is_lake_method(Oid method) {
  if (method == InvalidOid || method == HEAP_TABLE_AM_OID) return false;
  // CREATE ACCESS METHOD can give the handler a second name.
  const Oid lake = lake_access_method();
  if (method == lake) return true;
  const Oid handler = call(handler_of, method);
  return handler == call(handler_of, lake) ||
         handler == call(handler_of, call(get_am_oid, "lake_remote", true));
}

}  // namespace tarn::pg
