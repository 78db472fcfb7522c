#include "pg/identity.h"

extern "C" {
#include <catalog/pg_authid.h>
#include <catalog/pg_proc.h>
#include <commands/event_trigger.h>
#include <executor/spi.h>
#include <pgtime.h>
}

#include "pg/settings.h"

namespace tarn::pg {
namespace {

const Caller* innermost = nullptr;

// Runs under pg::call.
FmgrInfo* find_namesake(FmgrInfo* wrapper) {
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(wrapper->fn_oid));
  auto* form = static_cast<Form_pg_proc>(GETSTRUCT(tuple));
  const char* schema = psprintf("%s_internal", get_namespace_name(form->pronamespace));
  const Oid namesake =
      GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, NameGetDatum(&form->proname),
                      PointerGetDatum(&form->proargtypes), get_namespace_oid(schema, false));
  ReleaseSysCache(tuple);
  auto* found = static_cast<FmgrInfo*>(MemoryContextAlloc(wrapper->fn_mcxt, sizeof(FmgrInfo)));
  fmgr_info_cxt(namesake, found, wrapper->fn_mcxt);
  found->fn_expr = wrapper->fn_expr;
  return found;
}

Datum call_elevated(const Call& call) {
  FunctionCallInfo info = call.info();
  const Elevated elevated(CALLED_AS_TRIGGER(info) ? reinterpret_cast<TriggerData*>(info->context)
                                                  : nullptr);
  return call_namesake(call);
}

Datum caller(const Call& /*call*/) { return ObjectIdGetDatum(current_caller().role); }
Datum caller_time_zone(const Call& /*call*/) { return text_datum(current_caller().time_zone); }
Datum caller_search_path(const Call& /*call*/) { return text_datum(current_caller().search_path); }
Datum is_nested_call(const Call& /*call*/) { return BoolGetDatum(current_caller().is_nested); }

// What Tarn derives from a table, such as a rollup, is of the present whatever the caller looks at.
void leave_the_past() {
  if (settings::as_of()) set_for_now("tarn.as_of", "");
}

// One statement, under a snapshot that also shows this transaction's changes so far. Returns the
// first value that it gives, if any. With a search_path as a fifth argument, the statement is
// the role's own: nothing that it calls counts as nested.
Datum run_as(const Call& call) {
  const std::string sql = call.text(1);
  const bool sees_latest = call.flag(3);
  TriggerData* trigger = innermost != nullptr ? innermost->trigger : nullptr;
  const AsRole as_role(DatumGetObjectId(call.datum(0)));
  set_for_now("TimeZone", call.text(2));
  const bool is_roles_own = call.info()->nargs > 4;
  if (is_roles_own) set_for_now("search_path", call.text(4));
  if (!is_roles_own) leave_the_past();
  const Assignment outside_of_tarn(innermost, is_roles_own ? nullptr : innermost);
  const char* first = pg::call([&]() -> const char* {
    MemoryContext outside = CurrentMemoryContext;
    SPI_connect();
    if (trigger != nullptr) SPI_register_trigger_data(trigger);
    SPIPlanPtr plan = SPI_prepare(sql.c_str(), 0, nullptr);
    const int result = SPI_execute_snapshot(plan, nullptr, nullptr,
                                            sees_latest ? GetLatestSnapshot() : GetActiveSnapshot(),
                                            InvalidSnapshot, false, true, 0);
    if (result < 0) elog(ERROR, "could not run a statement: %s", SPI_result_code_string(result));
    const bool has_row = SPI_tuptable != nullptr && SPI_processed > 0;
    const char* value =
        has_row ? SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1) : nullptr;
    if (value != nullptr) value = MemoryContextStrdup(outside, value);
    SPI_finish();
    return value;
  });
  return first != nullptr ? text_datum(first) : call.null();
}

void rows_as(const Call& call) {
  call.begin_rows();
  const AsRole as_role(DatumGetObjectId(call.datum(1)));
  set_for_now("TimeZone", call.text(3));
  leave_the_past();
  call.add_rows_of(call.text(2));
}

}  // namespace

Elevated::Elevated(TriggerData* trigger)
    : caller_{GetUserId(), namespace_search_path, pg_get_timezone_name(session_timezone), trigger,
              innermost != nullptr},
      current_(innermost, &caller_),
      superuser_(BOOTSTRAP_SUPERUSERID) {}

const Caller& current_caller() {
  if (innermost != nullptr) return *innermost;
  throw Error(sqlstate::kWrongState, "this function is for Tarn's own to call");
}

Oid acting_role() { return innermost != nullptr ? innermost->role : GetUserId(); }

Datum call_namesake(const Call& call) {
  FunctionCallInfo info = call.info();
  if (info->flinfo->fn_extra == nullptr)
    info->flinfo->fn_extra = pg::call(find_namesake, info->flinfo);
  const Assignment as_the_namesake(info->flinfo, static_cast<FmgrInfo*>(info->flinfo->fn_extra));
  return pg::call(info->flinfo->fn_addr, info);
}

void set_for_now(const char* setting, const std::string& value) {
  pg::call(set_config_option, setting, value.c_str(), PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
           true, 0, false);
}

TARN_SQL_FUNCTION(call_elevated)
TARN_SQL_FUNCTION(caller)
TARN_SQL_FUNCTION(caller_time_zone)
TARN_SQL_FUNCTION(caller_search_path)
TARN_SQL_FUNCTION(is_nested_call)
TARN_SQL_FUNCTION(run_as)
TARN_SQL_FUNCTION(rows_as)

}  // namespace tarn::pg
