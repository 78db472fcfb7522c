// Hands the counts in shared memory to SQL, which saves them. A rollback puts them back.
#include "maintenance/background.h"
#include "openmetadata/counters.h"
#include "pg/identity.h"
#include "pg/once.h"
#include "pg/statements.h"

namespace tarn::openmetadata {
namespace {

// Somebody else's flush_usage() can hold the lock; the next pass will do.
constexpr const char* kLockTimeout = "100ms";

constexpr std::array kKindNames{"uses",  "names", "reads",     "feeds",
                                "fills", "joins", "joined to", "mentions"};

struct Taken {
  SubTransactionId subtransaction;
  std::vector<Tally> tallies;
};

std::vector<Taken> taken;

void put_back(SubTransactionId from) {
  for (; !taken.empty() && taken.back().subtransaction >= from; taken.pop_back()) {
    for (const Tally& tally : taken.back().tallies) {
      count_runs({tally.facts, tally.text}, tally.last, tally.count);
    }
  }
}

void end_flush(XactEvent event, void* /*argument*/) {
  if (event == XACT_EVENT_ABORT) put_back(TopSubTransactionId);
  if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE) taken.clear();
}

void end_subtransaction_flush(SubXactEvent event, SubTransactionId subtransaction,
                              SubTransactionId /*parent*/, void* /*argument*/) {
  if (event == SUBXACT_EVENT_ABORT_SUB) put_back(subtransaction);
}

std::string as_json(const Fact& fact) {
  return fmt(R"({{"kind": "{}", "relation": {}, "number": {}}})",
             kKindNames.at(std::to_underlying(fact.kind)), fact.relation, fact.column);
}

void take_usage(const pg::Call& call) {
  pg::call_once([] {
    RegisterXactCallback(end_flush, nullptr);
    RegisterSubXactCallback(end_subtransaction_flush, nullptr);
  });
  call.begin_rows();
  taken.push_back({GetCurrentSubTransactionId()});
  taken.back().tallies = take_tallies(MyDatabaseId);
  for (const Tally& tally : taken.back().tallies) {
    call.add_row({pg::text_datum("[" + join(tally.facts, ",", as_json) + "]"),
                  pg::text_datum(tally.text), UInt64GetDatum(tally.count),
                  ObjectIdGetDatum(tally.last.role), TimestampTzGetDatum(tally.last.end),
                  Int64GetDatum(tally.last.microseconds)});
  }
}

}  // namespace

TARN_SQL_FUNCTION(take_usage)

extern "C" PGDLLEXPORT void tarn_usage_main(Datum database) {
  maintenance::connect_worker(DatumGetObjectId(database), kLockTimeout);
  maintenance::in_transaction("saving usage", [] {
    pg::execute("SELECT openmetadata.flush_usage()");
    return true;
  });
}

}  // namespace tarn::openmetadata
