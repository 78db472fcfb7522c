#include "access/callbacks.h"

#include "node/remote_table.h"

namespace tarn::access {
namespace {

TableAmRoutine make_routine() {
  TableAmRoutine routine{.type = T_TableAmRoutine,
                         .slot_callbacks = [](Relation) { return slot_operations(); }};
  set_scan_callbacks(routine);
  set_write_callbacks(routine);
  set_fetch_callbacks(routine);
  set_index_build_callbacks(routine);
  set_vacuum_callback(routine);
  set_relation_callbacks(routine);
  return routine;
}

TableAmRoutine make_remote_routine() {
  TableAmRoutine routine = make_routine();
  set_remote_callbacks(routine);
  return routine;
}

}  // namespace
}  // namespace tarn::access

extern "C" {
PG_FUNCTION_INFO_V1(tarn_lake_handler);

Datum tarn_lake_handler(FunctionCallInfo /*fcinfo*/) {
  static const TableAmRoutine routine = tarn::access::make_routine();
  PG_RETURN_POINTER(&routine);
}

PG_FUNCTION_INFO_V1(tarn_lake_remote_handler);

Datum tarn_lake_remote_handler(FunctionCallInfo /*fcinfo*/) {
  static const TableAmRoutine routine = tarn::access::make_remote_routine();
  PG_RETURN_POINTER(tarn::node::remote_routine = &routine);
}
}
