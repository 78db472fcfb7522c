// Counts each statement that completes. Nothing here writes to a table or waits for a transaction.
#include "pg/nodes.h"

extern "C" {
#include <access/parallel.h>
#include <access/xlog.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_am.h>
#include <catalog/pg_database.h>
#include <optimizer/planner.h>
#include <tcop/utility.h>
}

#include "openmetadata/counters.h"
#include "openmetadata/hooks.h"
#include "openmetadata/recent_texts.h"
#include "openmetadata/settings.h"
#include "pg/plain_tables.h"
#include "pg/relation.h"
#include "pg/scopes.h"

namespace tarn::openmetadata {
namespace {

planner_hook_type next_planner = nullptr;
ExecutorStart_hook_type next_start = nullptr;
ExecutorEnd_hook_type next_end = nullptr;
ProcessUtility_hook_type next_utility = nullptr;
object_access_hook_type next_access = nullptr;

struct Started {
  const QueryDesc* query;
  CommandDest destination;  // by its end, the receiver can be gone
  TimestampTz time;
  SubTransactionId subtransaction;
};

std::vector<Started> running;

// The innermost utility statement that runs a query, and its source.
struct Utility {
  const PlannedStmt* statement = nullptr;
  const char* source = nullptr;

  [[nodiscard]] bool is(NodeTag tag) const {
    return statement != nullptr && nodeTag(statement->utilityStmt) == tag;
  }
} utility;

// Tarn's own statements are restricted operations, and so is the server's maintenance. Foreign keys
// are checked without forced row security, or as a part of ALTER TABLE.
[[gnu::hot]] bool is_users_statement() {
  return tracks_usage() && !InSecurityRestrictedOperation() && !InNoForceRLSOperation() &&
         !utility.is(T_AlterTableStmt) && !IsParallelWorker() && !RecoveryInProgress();
}

[[gnu::hot]] void count(std::span<const Fact> facts, const PlannedStmt& statement,
                        const char* source, TimestampTz start) {
  std::string_view text;
  if (source != nullptr && statement.stmt_location >= 0) {
    const char* first = source + strnlen(source, statement.stmt_location);
    const size_t length =
        statement.stmt_len > 0 ? strnlen(first, statement.stmt_len) : strlen(first);
    text = normalized_text({first, length});
  }
  const TimestampTz end = GetCurrentTimestamp();
  count_runs({facts, text}, {GetUserId(), end, std::max<int64_t>(end - start, 0)});
}

[[gnu::noinline]] PlannedStmt* plan_with_facts(Query* query, const auto& proceed) {
  return pg::entry([&] {
    const std::vector<Fact> facts = find_before_planning(query);
    PlannedStmt* plan = pg::call(proceed);
    attach_facts(plan, facts);
    return plan;
  });
}

[[gnu::hot]] PlannedStmt* on_plan(Query* query, const char* source, int options,
                                  ParamListInfo parameters) {
  const auto proceed = [&] {
    return (next_planner != nullptr ? next_planner : standard_planner)(query, source, options,
                                                                       parameters);
  };
  if (!tracks_usage()) return proceed();
  const bool has_one_table = list_length(query->rteperminfos) <= 1 && !pg::has_subqueries(*query);
  PlannedStmt* plan = has_one_table ? proceed() : plan_with_facts(query, proceed);
  // The query within a utility statement does not know where in the source it is.
  if (utility.statement != nullptr && source == utility.source) {
    plan->stmt_location = utility.statement->stmt_location;
    plan->stmt_len = utility.statement->stmt_len;
  }
  return plan;
}

[[gnu::hot]] void on_start(QueryDesc* query, int flags) {
  if ((flags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_WITH_NO_DATA)) == 0 && is_users_statement()) {
    pg::entry([&] {
      running.push_back(
          {query, query->dest->mydest, GetCurrentTimestamp(), GetCurrentSubTransactionId()});
    });
  }
  (next_start != nullptr ? next_start : standard_ExecutorStart)(query, flags);
}

[[gnu::noinline]] void add_created_table(std::vector<Fact>& facts) {
  const RangeVar* name = pg::as<CreateTableAsStmt>(utility.statement->utilityStmt)->into->rel;
  const Oid table = pg::call(
      [&] { return get_relname_relid(name->relname, RangeVarGetCreationNamespace(name)); });
  if (pg::call(get_rel_persistence, table) == RELPERSISTENCE_TEMP) return;
  facts.insert(facts.begin(), {{table, Fact::Kind::Names}, {table, Fact::Kind::Fills}});
}

[[gnu::hot]] void count_query(const QueryDesc* query) {
  const auto found = std::ranges::find_last(running, query, &Started::query);
  if (found.empty()) return;
  const TimestampTz start = found.front().time;
  const CommandDest destination = found.front().destination;
  running.erase(found.begin());
  // A portal can be closed after an error, when the system catalogs cannot be read.
  if (!IsTransactionState() || pg::lake_access_method() == InvalidOid) return;
  // Under row security COPY reads its table by a query.
  if (destination == DestCopyOut && utility.is(T_CopyStmt) &&
      pg::as<CopyStmt>(utility.statement->utilityStmt)->relation != nullptr) {
    return;
  }
  static std::vector<Fact> facts;
  facts.clear();
  append_facts_of(query->plannedstmt, facts);
  if (facts.empty()) return;
  if (utility.is(T_CreateTableAsStmt) && destination == DestIntoRel) add_created_table(facts);
  count(facts, *query->plannedstmt, query->sourceText, start);
}

[[gnu::hot]] void on_end(QueryDesc* query) {
  if (!running.empty()) pg::entry([&] { count_query(query); });
  (next_end != nullptr ? next_end : standard_ExecutorEnd)(query);
}

void count_copy(const PlannedStmt& planned, const char* source, TimestampTz start) {
  const auto* copy = pg::as<CopyStmt>(planned.utilityStmt);
  if (copy->relation == nullptr || !is_users_statement() || pg::lake_access_method() == InvalidOid)
    return;
  const Oid table = pg::call([&] { return RangeVarGetRelid(copy->relation, NoLock, true); });
  if (table < FirstNormalObjectId) return;
  std::vector<Fact> facts{{table, Fact::Kind::Names}};
  if (!copy->is_from) facts.push_back({table, Fact::Kind::Reads, 0});
  count(facts, planned, source, start);
}

void on_utility(PlannedStmt* planned, const char* source, bool is_read_only,
                ProcessUtilityContext context, ParamListInfo parameters,
                QueryEnvironment* environment, DestReceiver* destination, QueryCompletion* result) {
  const auto proceed = [&] {
    (next_utility != nullptr ? next_utility : standard_ProcessUtility)(
        planned, source, is_read_only, context, parameters, environment, destination, result);
  };
  constexpr std::array kRunAQuery{T_CopyStmt, T_CreateTableAsStmt, T_DeclareCursorStmt,
                                  T_ExplainStmt, T_AlterTableStmt};
  if (!std::ranges::contains(kRunAQuery, nodeTag(planned->utilityStmt))) {
    proceed();
    return;
  }
  pg::entry([&] {
    const pg::Assignment innermost(utility, {planned, source});
    const TimestampTz start = GetCurrentTimestamp();
    pg::call(proceed);
    if (utility.is(T_CopyStmt)) count_copy(*planned, source, start);
  });
}

// Nobody would save the counts of a database that is gone, or has lost the extension.
[[gnu::hot]] void on_access(ObjectAccessType access, Oid catalog, Oid object, int column,
                            void* argument) {
  if (next_access != nullptr) next_access(access, catalog, object, column, argument);
  if (access != OAT_DROP) return;
  pg::entry([&] {
    if (catalog == DatabaseRelationId) std::ignore = take_tallies(object);
    if (catalog == AccessMethodRelationId && object == pg::lake_access_method())
      std::ignore = take_tallies(MyDatabaseId);
  });
}

// A query that fails never ends.
void forget_running(SubTransactionId from) {
  std::erase_if(running, [&](const Started& each) { return each.subtransaction >= from; });
}

[[gnu::hot]] void on_transaction(XactEvent event, void* /*argument*/) {
  if (event == XACT_EVENT_ABORT || event == XACT_EVENT_COMMIT) forget_running(TopSubTransactionId);
}

void on_subtransaction(SubXactEvent event, SubTransactionId subtransaction,
                       SubTransactionId /*parent*/, void* /*argument*/) {
  if (event == SUBXACT_EVENT_ABORT_SUB) forget_running(subtransaction);
}

}  // namespace

void install_usage_hooks() {
  request_counters();
  next_planner = std::exchange(planner_hook, on_plan);
  next_start = std::exchange(ExecutorStart_hook, on_start);
  next_end = std::exchange(ExecutorEnd_hook, on_end);
  next_utility = std::exchange(ProcessUtility_hook, on_utility);
  next_access = std::exchange(object_access_hook, on_access);
  RegisterXactCallback(on_transaction, nullptr);
  RegisterSubXactCallback(on_subtransaction, nullptr);
}

}  // namespace tarn::openmetadata
