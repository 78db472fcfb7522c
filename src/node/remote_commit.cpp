#include "node/remote_commit.h"

extern "C" {
#include <access/xlog.h>
#include <access/xloginsert.h>
#include <catalog/pg_control.h>
#include <storage/latch.h>
#include <utils/wait_event.h>
}

#include "pg/scopes.h"

namespace tarn::node {
namespace {

constexpr std::string_view kOutcomeUnknown = "08007";
constexpr long kMillisecondsBetweenAttempts = 100;

// Nothing while it is not known.
std::optional<bool> ask_whether_committed(const catalog::LoginOptions& options,
                                          const std::string& history, const std::string& id) try {
  Connection again(options);
  // A standby that has taken over may have given the id to another transaction.
  if (again.greeting().history != history) return std::nullopt;
  const auto status =
      again.run_promptly("SELECT pg_catalog.pg_xact_status($1::pg_catalog.xid8)", {id}).at(0).at(0);
  if (status != "committed" && status != "aborted") return std::nullopt;
  return status == "committed";
} catch (const Error&) {
  return std::nullopt;
}

bool find_whether_committed(const Connection& lost, const std::string& id) {
  const auto deadline = Connection::Clock::now() + lost.timeout();
  while (Connection::Clock::now() < deadline && QueryCancelPending == 0) {
    if (const auto found = ask_whether_committed(lost.options(), lost.greeting().history, id))
      return *found;
    pg::call(WaitLatch, MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
             kMillisecondsBetweenAttempts, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    pg::check_for_interrupts();
  }
  QueryCancelPending = 0;
  throw Error(kOutcomeUnknown, "the catalog server was lost while it committed",
              "Either all of the transaction's changes there have been made, or none.",
              fmt("Before you try again, ask it: SELECT pg_xact_status('{}').", id));
}

}  // namespace

bool commit_remotely(Connection& connection) {
  const auto id = connection.run("SELECT metastore.node_prepare_commit()").at(0).at(0);
  // From here on, "canceled" could be a lie.
  const pg::Assignment<volatile uint32> no_cancel(QueryCancelHoldoffCount,
                                                  QueryCancelHoldoffCount + 1);
  try {
    connection.run_to_the_end("COMMIT");
    return true;
  } catch (const Unreachable&) {
    if (!id || !find_whether_committed(connection, *id)) throw;
    return false;
  }
}

std::optional<uint64> make_transaction_id_durable() {
  const FullTransactionId id = GetTopFullTransactionIdIfAny();
  if (!FullTransactionIdIsValid(id)) return std::nullopt;
  pg::call([&] {  // recovery goes on after the greatest id in any record
    XLogBeginInsert();
    XLogRegisterData(&id, sizeof id);
    XLogFlush(XLogInsert(RM_XLOG_ID, XLOG_NOOP));
  });
  return U64FromFullTransactionId(id);
}

}  // namespace tarn::node
