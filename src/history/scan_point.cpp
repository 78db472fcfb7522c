#include "history/scan_point.h"

extern "C" {
#include <access/tsmapi.h>
#include <catalog/pg_inherits.h>
#include <rewrite/rewriteManip.h>
#include <tcop/tcopprot.h>
}

#include "history/as_of.h"
#include "history/past.h"
#include "history/points.h"
#include "node/remote_table.h"
#include "pg/nodes.h"
#include "table/generation.h"
#include "table/hidden_rows.h"
#include "table/locks.h"

namespace tarn::history {
namespace {

constexpr const char* kHandler = "past_scan_handler";

Oid find_handler() {
  return pg::call([] {
    const Oid argument = INTERNALOID;
    return GetSysCacheOid3(PROCNAMEARGSNSP, 1, CStringGetDatum(kHandler),
                           PointerGetDatum(buildoidvector(&argument, 1)),
                           ObjectIdGetDatum(get_namespace_oid("metastore", true)));
  });
}

bool is_read_by_ddl(Relation relation) {
  return is_in_ddl && pg::call(CheckRelationLockedByMe, relation, ShareUpdateExclusiveLock, true);
}

Contents remote_contents(Relation relation, const ScanPoint& point) {
  if (is_read_by_ddl(relation)) node::refuse("DDL that depends on a table's rows");
  const auto* moment = std::get_if<Moment>(&point);
  return node::contents_of(relation, moment != nullptr ? *moment : as_of_for(relation));
}

}  // namespace

void require_whole_present(Relation relation) {
  require_the_present(relation);
  if (RelationUsesLocalBuffers(relation) || hidden_rows(relation, SnapshotSelf).empty()) return;
  throw Error(sqlstate::kWrongState,
              fmt("cannot change table \"{}\" while some of its rows are hidden",
                  pg::relation_name(relation)),
              {}, "Set is_visible to true in axe_catalog.pga_snapshot first.");
}

int64_t estimate_past_rows(Relation relation) {
  const auto current = read_generation(relation);
  int64_t most = current ? current->next_row_id : 0;
  const auto table = catalog::find_table(relation->rd_id);
  if (!table) return most;
  // The one before a TRUNCATE is what users look for.
  const pg::FreshSnapshot now;
  for (const auto& generation : catalog::list_generations(table->id, now.get()) |
                                    std::views::reverse | std::views::take(2)) {
    const auto was_left = [&](int64_t end, TransactionId) { return end == generation.span.end; };
    for (const catalog::Stored& each :
         catalog::list_ended(*table, generation.id, now.get(), was_left)) {
      most = std::max(most, piece_of(each).ids.end());
    }
  }
  return most;
}

Contents contents_for_scan(Relation relation, Snapshot snapshot, const ScanPoint& point) {
  const auto at = [&](const Moment& moment) {
    return Contents{.others = past_of(relation, snapshot_at(moment)).pieces};
  };
  if (const auto* chosen = std::get_if<const ChosenRows*>(&point)) {
    return (*chosen)->table == relation->rd_id ? Contents{.others = (*chosen)->pieces} : Contents{};
  }
  if (node::is_remote(relation)) return remote_contents(relation, point);
  if (const auto* moment = std::get_if<Moment>(&point)) return at(*moment);
  if (RelationUsesLocalBuffers(relation)) return list_contents(relation, snapshot);
  if (is_read_by_ddl(relation)) require_whole_present(relation);
  if (const auto moment = as_of_for(relation)) return at(*moment);
  const bool is_mvcc = snapshot != nullptr && snapshot->snapshot_type == SNAPSHOT_MVCC;
  return list_contents(relation, snapshot,
                       hidden_rows(relation, is_mvcc ? snapshot : SnapshotSelf));
}

std::vector<Oid> lake_leaves(Oid table, LOCKMODE lock) {
  std::vector<Oid> leaves;
  pg::call(LockRelationOid, table, lock);
  for (const Oid each : pg::oids(pg::call(find_all_inheritors, table, lock, nullptr))) {
    if (pg::OpenRelation(each, NoLock)->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) continue;
    if (!pg::is_lake_table(each)) {
      throw Error(sqlstate::kWrongObjectType,
                  fmt("\"{}\" is not a lake table", pg::call(get_rel_name, each)));
    }
    leaves.push_back(each);
  }
  return leaves;
}

Oid table_of_row_type(Oid type) {
  if (const Oid table = pg::call(get_typ_typrelid, type)) return table;
  throw Error(sqlstate::kWrongObjectType,
              fmt("{} is not a lake table", pg::call(format_type_be, type)), {},
              "Name the table as NULL::my_table.");
}

Query* select_at(Oid table, const char* targets, Expr* argument) {
  std::ignore = lake_leaves(table, AccessShareLock);
  const std::string sql = fmt("SELECT {} FROM {} t", targets, pg::qualified_name(table));
  const Oid handler = find_handler();
  return pg::call([&] {
    auto* parsed = linitial_node(RawStmt, pg_parse_query(sql.c_str()));
    auto* query = linitial_node(
        Query, pg_analyze_and_rewrite_fixedparams(parsed, sql.c_str(), nullptr, 0, nullptr));
    TableSampleClause* clause = makeNode(TableSampleClause);
    clause->tsmhandler = handler;
    clause->args = list_make1(argument);
    linitial_node(RangeTblEntry, query->rtable)->tablesample = clause;
    query->hasSubLinks |= checkExprHasSubLink(pg::as<Node>(argument));
    return query;
  });
}

Expr* argument_for(const ChosenRows* rows) {
  return &pg::call(makeConst, INTERNALOID, -1, InvalidOid, sizeof(Datum), PointerGetDatum(rows),
                   false, true)
              ->xpr;
}

Expr* point_argument(const RangeTblEntry& entry) {
  if (entry.tablesample == nullptr || entry.tablesample->tsmhandler != find_handler())
    return nullptr;
  return pg::nth<Expr>(entry.tablesample->args, 0);
}

ScanPoint point_of(const Expr* argument, NullableDatum value) {
  const Oid type = pg::type_of(argument);
  if (type != INTERNALOID) return moment_of(type, value);
  return reinterpret_cast<const ChosenRows*>(DatumGetPointer(value.value));
}

}  // namespace tarn::history

extern "C" {

PG_FUNCTION_INFO_V1(tarn_past_scan_handler);

// Only the planner asks: a LakeScan takes the place of the sample scan.
Datum tarn_past_scan_handler(FunctionCallInfo /*fcinfo*/) {
  TsmRoutine* routine = makeNode(TsmRoutine);
  routine->repeatable_across_queries = routine->repeatable_across_scans = true;
  routine->SampleScanGetSampleSize = [](PlannerInfo*, RelOptInfo* table, List*, BlockNumber* pages,
                                        double* rows) {
    *pages = table->pages;
    *rows = table->tuples;
  };
  PG_RETURN_POINTER(routine);
}
}
