#include "pg/shortcuts.h"

extern "C" {
#include <catalog/objectaccess.h>
#include <tcop/utility.h>
}

#include "pg/plain_tables.h"

namespace tarn::pg {
namespace {

template <typename Hook>
struct Fork {
  Hook past_ours = nullptr;
  Hook ours = nullptr;
};

Fork<ExecutorStart_hook_type> start_fork;
Fork<ProcessUtility_hook_type> utility_fork;
Fork<object_access_hook_type> access_fork;

bool watches_every_commit = false;
std::vector<void (*)(XactEvent)> transaction_callbacks;

[[gnu::hot]] void route_start(QueryDesc* query, int flags) {
  bool is_plain = !query->plannedstmt->parallelModeNeeded;
  for (const RangeTblEntry* entry : items<RangeTblEntry>(query->plannedstmt->rtable))
    is_plain &= entry->rtekind != RTE_RELATION || is_known_plain(entry->relid);
  (is_plain ? start_fork.past_ours : start_fork.ours)(query, flags);
}

[[gnu::hot]] void route_utility(PlannedStmt* planned, const char* text, bool is_read_only,
                                ProcessUtilityContext context, ParamListInfo parameters,
                                QueryEnvironment* environment, DestReceiver* destination,
                                QueryCompletion* result) {
  (IsA(planned->utilityStmt, TransactionStmt) ? utility_fork.past_ours : utility_fork.ours)(
      planned, text, is_read_only, context, parameters, environment, destination, result);
}

[[gnu::hot]] void route_access(ObjectAccessType access, Oid catalog, Oid object, int column,
                               void* argument) {
  const bool is_use = access == OAT_FUNCTION_EXECUTE || access == OAT_NAMESPACE_SEARCH;
  if (const auto hook = is_use ? access_fork.past_ours : access_fork.ours)
    hook(access, catalog, object, column, argument);
}

[[gnu::noinline]] void announce(XactEvent event) {
  for (const auto callback : transaction_callbacks | std::views::reverse) callback(event);
  if (event == XACT_EVENT_COMMIT) detail::may_have_work_to_end = watches_every_commit;
}

[[gnu::hot]] void route_transaction(XactEvent event, void* /*argument*/) {
  const bool commits = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_COMMIT;
  if (detail::may_have_work_to_end || !commits) announce(event);
}

}  // namespace

void install_behind_shortcuts(void (*install)()) {
  start_fork.past_ours =
      ExecutorStart_hook != nullptr ? ExecutorStart_hook : standard_ExecutorStart;
  utility_fork.past_ours =
      ProcessUtility_hook != nullptr ? ProcessUtility_hook : standard_ProcessUtility;
  access_fork.past_ours = object_access_hook;
  install();
  start_fork.ours = std::exchange(ExecutorStart_hook, route_start);
  utility_fork.ours = std::exchange(ProcessUtility_hook, route_utility);
  access_fork.ours = std::exchange(object_access_hook, route_access);
  RegisterXactCallback(route_transaction, nullptr);
}

void on_transaction(void (*callback)(XactEvent)) { transaction_callbacks.push_back(callback); }

void watch_every_commit() { detail::may_have_work_to_end = watches_every_commit = true; }

}  // namespace tarn::pg
