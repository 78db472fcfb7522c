// The SQL functions of schema metastore.
#include "pg/guard.h"

extern "C" {
#include <funcapi.h>
}

#include "catalog/schemas.h"
#include "catalog/storages.h"
#include "table/new_files.h"
#include "translate/allow_list.h"

namespace pg = tarn::pg;
namespace catalog = tarn::catalog;

extern "C" {
PG_FUNCTION_INFO_V1(tarn_write_first_snapshot);
PG_FUNCTION_INFO_V1(tarn_cleanup);
PG_FUNCTION_INFO_V1(tarn_engine_functions);

Datum tarn_write_first_snapshot(FunctionCallInfo /*fcinfo*/) {
  pg::entry([] {
    catalog::SnapshotRun run;
    catalog::add_schema(run, pg::call(get_namespace_oid, "main", false));
    catalog::add_default_storage(run);
    run.record(R"(created_schema:"main",created_storage:"default")");
  });
  PG_RETURN_VOID();
}

Datum tarn_cleanup(FunctionCallInfo /*fcinfo*/) {
  if (!superuser()) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("must be superuser to call metastore.cleanup()"));
  }
  PreventCommandDuringRecovery("metastore.cleanup()");
  pg::entry(tarn::new_files::clean_up);
  PG_RETURN_VOID();
}

Datum tarn_engine_functions(FunctionCallInfo fcinfo) {
  InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
  const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
  pg::entry([&] {
    for (const Oid function : tarn::translate::allowed_functions()) {
      const Datum value = ObjectIdGetDatum(function);
      const bool is_null = false;
      pg::call(tuplestore_putvalues, result->setResult, result->setDesc, &value, &is_null);
    }
  });
  PG_RETURN_VOID();
}
}
