#include "metastore/views.h"

extern "C" {
#include <commands/comment.h>
#include <commands/tablecmds.h>
#include <tcop/utility.h>
}

#include "catalog/tables.h"
#include "convert/row_encoder.h"
#include "metastore/ddl.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "metastore/node_tables.h"
#include "pg/nodes.h"
#include "pg/shortcuts.h"
#include "txn/changes.h"

namespace tarn::metastore {
namespace {

ProcessUtility_hook_type next_utility_hook = nullptr;
bool is_own_statement = false;

void execute_own(const std::function<void()>& statements) {
  const pg::Assignment own(is_own_statement, true);
  statements();
}

// After CREATE.
std::string definition(const std::string& view, Oid table) {
  const auto name = [](const Attribute& column) { return pg::identifier(column.field.name); };
  return fmt("VIEW {} WITH (security_invoker = true) AS SELECT {} FROM {}", view,
             join(attributes_of(pg::OpenRelation(table, NoLock)->rd_att), ", ", name),
             pg::qualified_name(table));
}

Oid find_view(Oid schema, const std::string& name) {
  return pg::call(get_relname_relid, name.c_str(), schema);
}

std::optional<std::string> view_sql_of(Oid table) {
  const std::vector<Oid> views = catalog::views_of(table);
  if (views.empty()) return std::nullopt;
  return "CREATE " + definition(pg::qualified_name(views.back()), table);
}

void refresh_view_sql(Oid table, bool has_lost_a_view = false) {
  txn::defer([=, sql = view_sql_of(table)](catalog::SnapshotRun& run) {
    const auto entry = catalog::find_table(table);
    if (!entry) return;
    catalog::set_view_sql(entry->id, sql);
    if (!has_lost_a_view) return;
    run.begin_schema_change("drop_view", {{"table_name", pg::qualified_name(table)}});
    run.record("dropped_view", entry->id);
  });
}

// Names and added columns.
void catch_up(Oid view, Oid table) {
  const Attributes columns = attributes_of(pg::OpenRelation(table, NoLock)->rd_att);
  const Attributes shown = attributes_of(pg::OpenRelation(view, AccessExclusiveLock)->rd_att);
  for (const auto& [old, now] : std::views::zip(shown, columns)) {
    if (old.field.name == now.field.name) continue;
    execute_as_superuser(fmt("ALTER VIEW {} RENAME {} TO {}", pg::qualified_name(view),
                             pg::identifier(old.field.name), pg::identifier(now.field.name)));
  }
  if (columns.size() > shown.size())
    execute_as_superuser("CREATE OR REPLACE " + definition(pg::qualified_name(view), table));
  if (const std::string name = pg::call(get_rel_name, table);
      name != pg::call(get_rel_name, view)) {
    execute_as_superuser(
        fmt("ALTER VIEW {} RENAME TO {}", pg::qualified_name(view), pg::identifier(name)));
  }
}

// A view cannot lose a column or have one change its type, so it is dropped and made again.
class DroppedView {
 public:
  DroppedView(Oid view, bool cascades)
      : schema_(pg::call(get_rel_namespace, view)),
        name_(pg::call(get_rel_name, view)),
        qualified_(pg::qualified_name(view)) {
    const pg::NeutralSettings neutral;
    attributes_ = pg::query_text(fmt("SELECT metastore.ownership_sql({}::regclass)", view));
    execute_as_superuser(fmt("DROP VIEW {}{}", qualified_, cascades ? " CASCADE" : ""));
  }

  void create_again(Oid table) const {
    execute_as_superuser(fmt("CREATE {}; {}", definition(qualified_, table), attributes_));
    catalog::mark_view(find_view(schema_, name_), true);
  }

 private:
  Oid schema_;
  std::string name_;
  std::string qualified_;
  std::string attributes_;  // the statements that give back its owner, grants and comment
};

Oid find_named(RangeVar* name) {
  return name == nullptr ? InvalidOid
                         : pg::call([&] { return RangeVarGetRelid(name, NoLock, true); });
}

// The lake table with views whose columns or name the statement changes.
Oid altered_table(Node* statement) {
  RangeVar* name = nullptr;
  if (IsA(statement, AlterTableStmt)) name = pg::as<AlterTableStmt>(statement)->relation;
  if (IsA(statement, RenameStmt)) name = pg::as<RenameStmt>(statement)->relation;
  const Oid table = find_named(name);
  return pg::is_lake_table(table) && !catalog::views_of(table).empty() ? table : InvalidOid;
}

void alter_with_views(Oid table, Node* statement, const std::function<void()>& proceed) {
  std::vector<DroppedView> dropped;
  auto* alter = IsA(statement, AlterTableStmt) ? pg::as<AlterTableStmt>(statement) : nullptr;
  for (const AlterTableCmd* command :
       pg::items<AlterTableCmd>(alter != nullptr ? alter->cmds : NIL)) {
    if (command->subtype != AT_DropColumn && command->subtype != AT_AlterColumnType) continue;
    if (pg::call(AlterTableLookupRelation, alter, AccessExclusiveLock) != table)
      break;  // checks the owner
    execute_own([&] {
      for (const Oid view : catalog::views_of(table))
        dropped.emplace_back(view, command->behavior == DROP_CASCADE);
    });
  }
  proceed();
  pg::call(CommandCounterIncrement);
  if (!pg::call(CheckRelationOidLockedByMe, table, AccessExclusiveLock, false))
    return;  // it changed no column
  execute_own([&] {
    for (const Oid view : catalog::views_of(table)) catch_up(view, table);
    for (const DroppedView& view : dropped) view.create_again(table);
  });
  refresh_view_sql(table);
}

// The marked views that the statement drops, or replaces by a user's own, and their tables.
std::vector<std::pair<Oid, Oid>> ended_views(Node* statement) {
  std::vector<RangeVar*> names;
  if (IsA(statement, ViewStmt) && pg::as<ViewStmt>(statement)->replace)
    names.push_back(pg::as<ViewStmt>(statement)->view);
  if (const auto* drop = pg::as<DropStmt>(statement);
      IsA(statement, DropStmt) && drop->removeType == OBJECT_VIEW) {
    for (const List* name : pg::items<List>(drop->objects))
      names.push_back(pg::call(makeRangeVarFromNameList, name));
  }
  std::vector<std::pair<Oid, Oid>> views;
  for (const Oid view : names | std::views::transform(find_named)) {
    if (const Oid table = catalog::table_of_view(view)) views.emplace_back(view, table);
  }
  return views;
}

void on_utility(PlannedStmt* planned, const char* text, bool is_read_only,
                ProcessUtilityContext context, ParamListInfo parameters,
                QueryEnvironment* environment, DestReceiver* destination, QueryCompletion* result) {
  const auto proceed = [&] {
    next_utility_hook(planned, text, is_read_only, context, parameters, environment, destination,
                      result);
  };
  Node* statement = planned->utilityStmt;
  const bool may_matter = IsA(statement, AlterTableStmt) || IsA(statement, RenameStmt) ||
                          IsA(statement, ViewStmt) || IsA(statement, DropStmt);
  const bool has_run = may_matter && !is_own_statement && !XactReadOnly && pg::entry([&] {
                         if (const Oid table = altered_table(statement)) {
                           alter_with_views(table, statement, [&] { pg::call(proceed); });
                           return true;
                         }
                         const auto ended = ended_views(statement);
                         if (ended.empty()) return false;
                         pg::call(proceed);
                         for (const auto& [view, table] : ended) {
                           pg::call(CommandCounterIncrement);
                           catalog::mark_view(view, false);
                           refresh_view_sql(table, true);
                         }
                         return true;
                       });
  if (!has_run) proceed();
}

void create_view(const Call& call) {
  call.require_writable();
  const Oid table = find_lake_table(call.text(0));
  require_privilege(table, ACL_SELECT);
  lock_lake_table(table, AccessShareLock);
  const Oid schema = find_schema_or_current(call.text(1));
  const std::string schema_name = pg::call(get_namespace_name, schema);
  const std::string name = pg::call(get_rel_name, table);
  if (schema == pg::call(get_rel_namespace, table)) {
    notice(NOTICE, fmt("table \"{}\" is itself in schema \"{}\", and needs no view there", name,
                       schema_name));
    return;
  }
  const std::string view = fmt("{}.{}", pg::identifier(schema_name), pg::identifier(name));
  const Oid old = find_view(schema, name);
  const bool replaces = call.flag(2) && pg::call(get_rel_relkind, old) == RELKIND_VIEW;
  const bool is_ours = replaces && catalog::table_of_view(old) == table;
  if (replaces && !is_ours) execute_as(GetUserId(), "DROP VIEW " + view);
  // The table's grants decide, since the view runs as its caller.
  execute_own([&] {
    execute_as(GetUserId(), fmt("CREATE {}{}; GRANT SELECT, INSERT, UPDATE, DELETE ON {} TO PUBLIC",
                                is_ours ? "OR REPLACE " : "", definition(view, table), view));
  });
  catalog::mark_view(find_view(schema, name), true);
  txn::defer([=, sql = "CREATE " + definition(view, table),
              arguments = call.arguments()](catalog::SnapshotRun& run) {
    const auto entry = catalog::find_table(table);
    if (!entry) return;
    run.begin_schema_change("create_view", arguments);
    catalog::set_view_sql(entry->id, sql);
    run.record(is_ours ? fmt("altered_view:{}", entry->id)
                       : fmt("created_view:{}.{}", enclose(schema_name, '"'), enclose(name, '"')));
  });
}

}  // namespace

void install_view_hook() {
  next_utility_hook = pg::chain(ProcessUtility_hook, on_utility, standard_ProcessUtility);
}

TARN_CATALOG_FUNCTION(create_view, create_view_on_node)

}  // namespace tarn::metastore
