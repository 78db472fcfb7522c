// The aggregates first and last. They own nothing with a destructor, and so call the server
// directly.
#include "pg/server.h"

extern "C" {
#include <utils/datum.h>
#include <utils/typcache.h>
}

namespace {

struct Kept {
  NullableDatum datum{.isnull = true};
  int16 length = 0;
  bool by_value = true;

  void replace(NullableDatum next, MemoryContext context) {
    if (!by_value && !datum.isnull) pfree(DatumGetPointer(datum.value));
    datum = next;
    if (by_value || next.isnull) return;
    MemoryContext caller = MemoryContextSwitchTo(context);
    datum.value = datumCopy(next.value, by_value, length);
    MemoryContextSwitchTo(caller);
  }
};

struct Winner {
  Kept value;
  Kept time;
  FmgrInfo* compare;
};

Winner* new_winner(FunctionCallInfo call, MemoryContext context) {
  auto* winner = new (MemoryContextAlloc(context, sizeof(Winner))) Winner{};
  const Oid time_type = get_fn_expr_argtype(call->flinfo, 2);
  get_typlenbyval(get_fn_expr_argtype(call->flinfo, 1), &winner->value.length,
                  &winner->value.by_value);
  get_typlenbyval(time_type, &winner->time.length, &winner->time.by_value);
  winner->compare = &lookup_type_cache(time_type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
  if (winner->compare->fn_oid == InvalidOid) {
    ereport(
        ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
        errmsg("could not identify a comparison function for type %s", format_type_be(time_type)));
  }
  return winner;
}

// The call's own collation may be the value's.
Oid collation_of_time(FunctionCallInfo call) {
  const Aggref* aggregate = AggGetAggref(call);
  if (aggregate == nullptr) return call->fncollation;
  return exprCollation(reinterpret_cast<Node*>(lsecond_node(TargetEntry, aggregate->args)->expr));
}

Datum take_row(FunctionCallInfo call, bool wants_greatest) {
  MemoryContext context = nullptr;
  if (AggCheckCallContext(call, &context) == 0) elog(ERROR, "called outside an aggregate");
  Winner* winner = call->args[0].isnull
                       ? new_winner(call, context)
                       : reinterpret_cast<Winner*>(DatumGetPointer(call->args[0].value));
  const NullableDatum time = call->args[2];
  if (time.isnull) return PointerGetDatum(winner);
  if (!winner->time.datum.isnull) {
    const Oid collation = winner->time.by_value ? InvalidOid : collation_of_time(call);
    const int order = DatumGetInt32(
        FunctionCall2Coll(winner->compare, collation, time.value, winner->time.datum.value));
    if (wants_greatest ? order <= 0 : order >= 0) return PointerGetDatum(winner);
  }
  winner->value.replace(call->args[1], context);
  winner->time.replace(time, context);
  return PointerGetDatum(winner);
}

}  // namespace

extern "C" {

PG_FUNCTION_INFO_V1(tarn_keep_first);
PG_FUNCTION_INFO_V1(tarn_keep_last);
PG_FUNCTION_INFO_V1(tarn_kept_value);

Datum tarn_keep_first(FunctionCallInfo fcinfo) { return take_row(fcinfo, false); }
Datum tarn_keep_last(FunctionCallInfo fcinfo) { return take_row(fcinfo, true); }

Datum tarn_kept_value(FunctionCallInfo fcinfo) {
  if (PG_ARGISNULL(0)) PG_RETURN_NULL();
  const NullableDatum& value = reinterpret_cast<Winner*>(PG_GETARG_POINTER(0))->value.datum;
  fcinfo->isnull = value.isnull;
  return value.value;
}
}
