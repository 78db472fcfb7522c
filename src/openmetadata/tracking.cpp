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
#include "pg/shortcuts.h"

namespace tarn::openmetadata {
namespace {

planner_hook_type next_planner = nullptr;
ExecutorStart_hook_type next_start = nullptr;
ExecutorEnd_hook_type next_end = nullptr;
ProcessUtility_hook_type next_utility = nullptr;
object_access_hook_type next_access = nullptr;

struct Started {
  const QueryDesc* query;
  TimestampTz time;
  CommandDest destination;  // by its end, the receiver can be gone
  SubTransactionId subtransaction;
  Oid role;
};

std::vector<Started> running;
SubTransactionId current_subtransaction = TopSubTransactionId;  // cheaper than asking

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
[[gnu::always_inline]] inline Oid tracked_role() {
  Oid role = InvalidOid;
  int context = 0;
  if (!tracks_usage || utility.is(T_AlterTableStmt) || IsParallelWorker()) [[unlikely]]
    return InvalidOid;
  GetUserIdAndSecContext(&role, &context);
  return (context & (SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS)) == 0 ? role
                                                                                 : InvalidOid;
}

std::string_view text_of(const PlannedStmt& statement, const char* source) {
  if (source == nullptr || statement.stmt_location < 0) return {};
  if (statement.stmt_location > 0) source += strnlen(source, statement.stmt_location);
  return {source, statement.stmt_len > 0 ? strnlen(source, statement.stmt_len) : strlen(source)};
}

[[gnu::always_inline]] inline void count(std::span<const Fact> facts, const PlannedStmt& statement,
                                         const char* source, Oid role, TimestampTz start) {
  RecentText& recent = recall_text(text_of(statement, source));
  const TimestampTz end = GetCurrentTimestamp();
  const Run run{role, end, std::max<int64_t>(end - start, 0)};
  if (count_again(recent.place, facts, run)) [[likely]]
    return;
  if (!RecoveryInProgress()) recent.place = count_runs({facts, recent.text}, run);
}

[[gnu::hot, gnu::noinline]] PlannedStmt* plan_with_facts(Query* query, const char* source,
                                                         int options, ParamListInfo parameters) {
  const List* facts = find_before_planning(query);
  PlannedStmt* plan = next_planner(query, source, options, parameters);
  attach_facts(plan, facts);
  // The query within a utility statement does not know where in the source it is.
  if (utility.statement != nullptr && source == utility.source) {
    plan->stmt_location = utility.statement->stmt_location;
    plan->stmt_len = utility.statement->stmt_len;
  }
  return plan;
}

[[gnu::hot]] PlannedStmt* on_plan(Query* query, const char* source, int options,
                                  ParamListInfo parameters) {
  const bool needs_more =
      tracks_usage && (list_length(query->rteperminfos) > 1 || pg::has_subqueries(*query) ||
                       utility.statement != nullptr);
  return (needs_more ? plan_with_facts : next_planner)(query, source, options, parameters);
}

[[gnu::hot]] void on_start(QueryDesc* query, int flags) {
  const Oid role = tracked_role();
  if (role != InvalidOid && (flags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_WITH_NO_DATA)) == 0)
      [[likely]] {
    pg::passing_entry([&] {
      running.push_back(
          {query, GetCurrentTimestamp(), query->dest->mydest, current_subtransaction, role});
    });
  }
  next_start(query, flags);
}

[[gnu::noinline]] void count_creation(std::span<const Fact> of_query, const Started& started) {
  const RangeVar* name = pg::as<CreateTableAsStmt>(utility.statement->utilityStmt)->into->rel;
  const Oid table = pg::call(
      [&] { return get_relname_relid(name->relname, RangeVarGetCreationNamespace(name)); });
  std::vector<Fact> facts;
  if (pg::call(is_tracked, table)) facts = {{table, Fact::Kind::Names}, {table, Fact::Kind::Fills}};
  facts.append_range(of_query);
  count(facts, *started.query->plannedstmt, started.query->sourceText, started.role, started.time);
}

void count_query(const QueryDesc* query) {
  if (running.back().query != query) [[unlikely]] {
    const auto found = std::ranges::find(running, query, &Started::query);
    if (found == running.end()) return;
    std::iter_swap(found, running.end() - 1);
  }
  const Started started = running.back();
  running.pop_back();
  // A portal can be closed after an error, when the system catalogs cannot be read.
  if (!IsTransactionState() || pg::lake_access_method() == InvalidOid) return;
  // Under row security COPY reads its table by a query.
  if (started.destination == DestCopyOut && utility.is(T_CopyStmt) &&
      pg::as<CopyStmt>(utility.statement->utilityStmt)->relation != nullptr) {
    return;
  }
  const std::span<const Fact> facts = facts_of(query->plannedstmt);
  if (facts.empty()) return;
  if (started.destination == DestIntoRel && utility.is(T_CreateTableAsStmt)) [[unlikely]] {
    count_creation(facts, started);
  } else {
    count(facts, *query->plannedstmt, query->sourceText, started.role, started.time);
  }
}

[[gnu::hot, gnu::flatten]] void on_end(QueryDesc* query) {
  if (!running.empty()) pg::passing_entry([&] { count_query(query); });
  next_end(query);
}

void count_copy(const PlannedStmt& planned, const char* source, TimestampTz start) {
  const auto* copy = pg::as<CopyStmt>(planned.utilityStmt);
  const Oid role = tracked_role();
  if (copy->relation == nullptr || role == InvalidOid || pg::lake_access_method() == InvalidOid)
    return;
  const Oid table = pg::call([&] { return RangeVarGetRelid(copy->relation, NoLock, true); });
  if (table < FirstNormalObjectId) return;
  std::vector<Fact> facts{{table, Fact::Kind::Names}};
  if (!copy->is_from) facts.push_back({table, Fact::Kind::Reads, 0});
  count(facts, planned, source, role, start);
}

void on_utility(PlannedStmt* planned, const char* source, bool is_read_only,
                ProcessUtilityContext context, ParamListInfo parameters,
                QueryEnvironment* environment, DestReceiver* destination, QueryCompletion* result) {
  const auto proceed = [&] {
    next_utility(planned, source, is_read_only, context, parameters, environment, destination,
                 result);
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
void on_access(ObjectAccessType access, Oid catalog, Oid object, int column, void* argument) {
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

void on_transaction(XactEvent event) {
  if (event == XACT_EVENT_ABORT || event == XACT_EVENT_COMMIT) forget_running(TopSubTransactionId);
}

void on_subtransaction(SubXactEvent event, SubTransactionId subtransaction, SubTransactionId parent,
                       void* /*argument*/) {
  if (event == SUBXACT_EVENT_START_SUB) current_subtransaction = subtransaction;
  if (event == SUBXACT_EVENT_COMMIT_SUB || event == SUBXACT_EVENT_ABORT_SUB)
    current_subtransaction = parent;
  if (event == SUBXACT_EVENT_ABORT_SUB) forget_running(subtransaction);
}

}  // namespace

void install_query_hooks() {
  next_planner = pg::chain(planner_hook, on_plan, standard_planner);
  next_start = pg::chain(ExecutorStart_hook, on_start, standard_ExecutorStart);
  next_end = pg::chain(ExecutorEnd_hook, on_end, standard_ExecutorEnd);
}

void install_usage_hooks() {
  request_counters();
  next_utility = pg::chain(ProcessUtility_hook, on_utility, standard_ProcessUtility);
  next_access = std::exchange(object_access_hook, on_access);
  pg::on_transaction(on_transaction);
  RegisterSubXactCallback(on_subtransaction, nullptr);
}

}  // namespace tarn::openmetadata
