#include "node/estimates.h"

extern "C" {
#include <catalog/pg_statistic.h>
#include <utils/selfuncs.h>
}

#include "pg/relation.h"

namespace tarn::node {
namespace {

get_relation_stats_hook_type next_stats_hook = nullptr;
std::map<Oid, std::weak_ptr<const ColumnEstimates>> offered;

// With no slot in use.
HeapTuple as_statistic(const ColumnEstimate& estimate) {
  std::array<Datum, Natts_pg_statistic> values{};
  std::array<bool, Natts_pg_statistic> nulls{};
  std::fill(nulls.begin() + Anum_pg_statistic_stanumbers1 - 1, nulls.end(), true);
  values[Anum_pg_statistic_stanullfrac - 1] = Float4GetDatum(estimate.null_share);
  values[Anum_pg_statistic_stadistinct - 1] = Float4GetDatum(estimate.distinct);
  const pg::OpenRelation statistics(StatisticRelationId, AccessShareLock);
  return pg::call(heap_form_tuple, statistics->rd_att, values.data(), nulls.data());
}

HeapTuple find_statistic(const RangeTblEntry& entry, AttrNumber number) {
  const auto found = offered.find(entry.relid);
  if (entry.rtekind != RTE_RELATION || found == offered.end()) return nullptr;
  const auto columns = found->second.lock();
  if (!columns || number < 1 || number > std::ssize(*columns)) return nullptr;
  return (*columns)[number - 1].transform(as_statistic).value_or(nullptr);
}

bool supply_statistic(PlannerInfo* root, RangeTblEntry* entry, AttrNumber number,
                      VariableStatData* data) {
  HeapTuple statistic = pg::entry([&] { return find_statistic(*entry, number); });
  if (statistic == nullptr)
    return next_stats_hook != nullptr && next_stats_hook(root, entry, number, data);
  data->statsTuple = statistic;
  data->freefunc = heap_freetuple;
  return true;
}

}  // namespace

ColumnEstimates analyzed_columns(Relation table) {
  ColumnEstimates estimates(table->rd_att->natts);
  for (int number = 0; auto& estimate : estimates) {
    HeapTuple tuple = pg::call(SearchSysCache3, STATRELATTINH, ObjectIdGetDatum(table->rd_id),
                               Int16GetDatum(++number), BoolGetDatum(false));
    if (tuple == nullptr) continue;
    const auto* form = static_cast<Form_pg_statistic>(GETSTRUCT(tuple));
    estimate = {form->stanullfrac, form->stadistinct};
    pg::call(ReleaseSysCache, tuple);
  }
  return estimates;
}

void offer_to_planner(Oid remote_table, std::weak_ptr<const ColumnEstimates> estimates) {
  // Only now, so that no other backend pays for the hook.
  static bool is_hooked = false;
  if (!std::exchange(is_hooked, true))
    next_stats_hook = std::exchange(get_relation_stats_hook, supply_statistic);
  std::erase_if(offered, [](const auto& each) { return each.second.expired(); });
  offered[remote_table] = std::move(estimates);
}

}  // namespace tarn::node
