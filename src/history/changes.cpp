#include "history/changes.h"

#include "catalog/deletes.h"
#include "catalog/snapshots.h"
#include "history/past.h"
#include "history/points.h"
#include "history/scan_point.h"
#include "pg/statements.h"
#include "table/generation.h"
#include "table/hidden_rows.h"

namespace tarn::history {
namespace {

// A snapshot for each of many row ids.
class SnapshotsById {
 public:
  void add(const RowIds& ids, int64_t snapshot) {
    for (const Run& run : ids.runs()) by_end_[run.end()] = {run.first, snapshot};
    ids_.add(ids);
  }

  [[nodiscard]] const IdSet& ids() const { return ids_; }
  [[nodiscard]] std::optional<int64_t> find(RowId id) const {
    return ids_.contains(id) ? std::optional(by_end_.upper_bound(id)->second.second) : std::nullopt;
  }

 private:
  std::map<RowId, std::pair<RowId, int64_t>> by_end_;
  IdSet ids_;
};

// The changes to one generation.
struct Events {
  SnapshotsById inserts;
  SnapshotsById deletes;
  std::optional<int64_t> end;  // of all rows that were left
  std::vector<Piece> rows;
};

Events find_events(Relation relation, const catalog::TableEntry& table,
                   const catalog::GenerationEntry& generation, catalog::Span range) {
  const int64_t before = range.begin - 1;
  const std::vector<catalog::Stored> stored = list_since(table, generation.id, before);
  Events events;
  std::vector<Piece> pieces;
  for (const catalog::Stored& each : stored) {
    pieces.push_back(piece_of(each));
    if (!each.is_moved && range.contains(each.span.begin))
      events.inserts.add(pieces.back().ids, each.span.begin);
  }
  catalog::visit_deletes(generation.id, before, GetActiveSnapshot(),
                         [&](const catalog::DeleteRecord& record) {
                           if (!record.is_moved && range.contains(record.span.begin)) {
                             events.deletes.add(record.ids.as_runs(), record.span.begin);
                           }
                         });
  IdSet changed;
  if (range.contains(generation.span.end)) {
    events.end = generation.span.end;
    changed = visible_ids(pieces_at(stored, generation.id, before));
  }
  changed.add(events.inserts.ids());
  changed.add(events.deletes.ids());
  changed.remove(hidden_rows(relation, GetActiveSnapshot(), generation.id));
  events.rows =
      in_todays_columns(relation, generation, only(std::move(pieces), std::move(changed)));
  return events;
}

class RunEnds {
 public:
  [[nodiscard]] std::optional<int64_t> of(std::optional<int64_t> snapshot) {
    if (!snapshot) return snapshot;
    const auto [known, is_new] = known_.try_emplace(*snapshot);
    if (is_new) known->second = timeline_.end_of_run(*snapshot);
    return known->second;
  }

 private:
  catalog::Timeline timeline_{SnapshotSelf};
  std::unordered_map<int64_t, int64_t> known_;
};

// Through a query on the table, which is what applies its policies.
void read_rows(Oid table, const ChosenRows& rows, const std::function<void(RowId, Datum)>& visit) {
  pg::for_each_row(
      select_at(table, "t.ctid, COALESCE(t.*)", argument_for(&rows)), [&](TupleTableSlot* row) {
        visit(*row_id_of(*DatumGetItemPointer(row->tts_values[0])), row->tts_values[1]);
      });
}

}  // namespace

void visit_changes(Oid table, int64_t after, int64_t through,
                   const std::function<void(const RowEvent&)>& visit) {
  if (through < after) {
    throw Error(sqlstate::kInvalidParameterValue,
                fmt("snapshot {} is later than snapshot {}", after, through));
  }
  read_rows(table, {}, nullptr);  // checks the privileges, also where nothing has changed
  RunEnds run_ends;
  for (const Oid leaf : lake_leaves(table, AccessShareLock)) {
    const pg::OpenRelation relation(leaf, NoLock);
    const auto entry = hold_history(relation.get(), after);
    if (!entry) continue;
    for (const auto& generation : catalog::list_generations(entry->id, pg::FreshSnapshot().get())) {
      if (generation.span.end <= after || generation.span.begin > through) continue;
      const Events events = [&] {
        const pg::FreshSnapshot now;
        return find_events(relation.get(), *entry, generation, {after + 1, through + 1});
      }();
      read_rows(table, {leaf, events.rows}, [&](RowId id, Datum row) {
        const auto inserted = run_ends.of(events.inserts.find(id));
        const auto deleted =
            run_ends.of(events.deletes.find(id).or_else([&] { return events.end; }));
        if (inserted == deleted) return;  // no other transaction ever saw it
        if (inserted) visit({*inserted, true, row});
        if (deleted) visit({*deleted, false, row});
      });
    }
  }
}

}  // namespace tarn::history
