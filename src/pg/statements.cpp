#include "pg/statements.h"

extern "C" {
#include <executor/spi.h>
#include <tcop/tcopprot.h>
}

#include "pg/guard.h"

namespace tarn::pg {

uint64 execute(const std::string& sql) {
  return call([&] {
    SPI_connect();
    const int result = SPI_execute(sql.c_str(), false, 0);
    if (result < 0) elog(ERROR, "could not run a statement: %s", SPI_result_code_string(result));
    const uint64 rows = SPI_processed;
    SPI_finish();
    CommandCounterIncrement();
    return rows;
  });
}

std::string query_text(const std::string& sql) {
  return call([&] {
    MemoryContext caller = CurrentMemoryContext;
    SPI_connect();
    const bool has_row = SPI_execute(sql.c_str(), false, 1) == SPI_OK_SELECT && SPI_processed == 1;
    const char* value =
        has_row ? SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1) : nullptr;
    if (value == nullptr) elog(ERROR, "a query gave no value");
    value = MemoryContextStrdup(caller, value);
    SPI_finish();
    return value;
  });
}

void for_each_row(Query* query, const std::function<void(TupleTableSlot*)>& visit) {
  struct Receiver {
    DestReceiver base;
    const std::function<void(TupleTableSlot*)>* visit;
  } receiver{*None_Receiver, &visit};
  receiver.base.receiveSlot = [](TupleTableSlot* row, DestReceiver* self) {
    slot_getallattrs(row);
    entry([&] { (*reinterpret_cast<Receiver*>(self)->visit)(row); });
    return true;
  };
  call([&] {
    QueryDesc* running =
        CreateQueryDesc(pg_plan_query(query, "", 0, nullptr), "", GetActiveSnapshot(),
                        InvalidSnapshot, &receiver.base, nullptr, nullptr, 0);
    ExecutorStart(running, 0);
    ExecutorRun(running, ForwardScanDirection, 0);
    ExecutorFinish(running);
    ExecutorEnd(running);
    FreeQueryDesc(running);
  });
}

std::string identifier(const std::string& name) { return call(quote_identifier, name.c_str()); }

}  // namespace tarn::pg
