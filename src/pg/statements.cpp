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
