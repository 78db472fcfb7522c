#include "maintenance/compaction.h"

#include "base/weak_list.h"
#include "catalog/deletes.h"
#include "catalog/generations.h"
#include "maintenance/key_ranges.h"
#include "pg/lock_waits.h"
#include "pg/progress.h"
#include "pg/settings.h"
#include "table/contents.h"
#include "table/file_series.h"
#include "table/locks.h"
#include "table/stores.h"
#include "txn/changes.h"

namespace tarn::maintenance {
namespace {

// A step that yields ends this many batches at most, since other commits wait meanwhile.
constexpr size_t kBatchesPerStep = 20'000;
constexpr int64_t kBuffersPerStep = 8;
constexpr int64_t kManyDeleteRecords = 1000;
constexpr int64_t kRowsBetweenLooks = 8192;

struct Move {
  const char* command;
  Oid relation;
  std::string table_name;
  catalog::TableEntry table;
  int64_t generation;
  std::vector<catalog::Stored> ended;
  IdSet dropped;
  std::vector<std::shared_ptr<const DataFile>> added;

  void publish(catalog::SnapshotRun& run) const {
    // Only this transaction can have ended them, by TRUNCATE, DROP or expiry.
    const auto is_there = [](const catalog::Stored& each) {
      return !each.file || catalog::is_live(*each.file);
    };
    if (catalog::live_generation(table.id) != generation || !std::ranges::all_of(ended, is_there))
      return;
    run.log(command, {{"table_name", table_name}});
    catalog::end_stored(run, table.id, generation, ended);
    catalog::drop_deletes(run, table.id, generation, dropped);
    for (const auto& file : added) {
      new_files::publish(file->path);
      catalog::add_file(run, table, generation, *file, true);
      run.record("compacted_table", table.id);
    }
    if (added.empty()) run.record("compacted_table", table.id);
  }
};

// Those of this transaction, for as long as they await its commit.
WeakList<Move> pending_moves;

void leave_out_pending(Group& stored, int64_t generation) {
  IdSet taken;
  for (const auto& move : pending_moves.living()) {
    if (move->generation != generation) continue;
    for (const catalog::Stored& each : move->ended) taken.add(piece_of(each).ids);
  }
  std::erase_if(stored, [&](const catalog::Stored& each) {
    return taken.contains(each.file ? each.file->ids.first() : each.batch.ids.first);
  });
}

Group choose_batches(const View& view, const Policy& policy) {
  Group batches = catalog::list_batches(*view.table, *view.generation, GetActiveSnapshot());
  leave_out_pending(batches, *view.generation);
  const auto is_due = [&](const catalog::Stored& batch) {
    return batch.span.begin <= policy.batches_due_by;
  };
  if (batches.size() < policy.many_batches && std::ranges::none_of(batches, is_due)) return {};
  if (policy.yields && batches.size() > kBatchesPerStep) batches.resize(kBatchesPerStep);
  return batches;
}

using Partitions = std::map<PartitionValues, Group>;

Partitions list_due_files(const View& view, const Policy& policy) {
  Group files = catalog::list_files(*view.table, *view.generation, GetActiveSnapshot());
  leave_out_pending(files, *view.generation);
  Partitions partitions;
  for (const catalog::Stored& each : files) {
    if (each.span.begin <= policy.files_due_by) partitions[each.file->partition].push_back(each);
  }
  return partitions;
}

// A group for each Hive partition. `is_joined` says that flushed rows go into the same files.
std::vector<Group> choose_files(const Partitions& partitions, const Policy& policy,
                                const IdSet& deleted, bool is_joined) {
  const auto buffer = static_cast<int64_t>(settings::write_buffer_bytes());
  int64_t room = policy.yields ? kBuffersPerStep * buffer : INT64_MAX;
  std::vector<Group> groups;
  for (const Group& partition : partitions | std::views::values) {
    std::vector<MergeCandidate> candidates;
    for (const catalog::Stored& each : partition) {
      candidates.push_back(
          {each.file->rows(), deleted.count_in(each.file->ids), each.file->memory_bytes});
    }
    if (is_joined) candidates.push_back({.rows = 1});
    Group group;
    for (const size_t index : plan_merge(candidates, buffer, *policy.effort)) {
      if (index == partition.size() || room < 0) break;
      room -= candidates[index].live_bytes();
      group.push_back(partition[index]);
    }
    if (!group.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

std::vector<Merge> choose(const View& view, const Policy& policy, const IdSet& deleted,
                          const RangePlanner& ranges) {
  Group batches = choose_batches(view, policy);
  const bool is_joined = !batches.empty() && policy.effort == Effort::Full;
  std::vector<Merge> merges;
  if (policy.effort && (batches.empty() || is_joined)) {
    Partitions partitions = list_due_files(view, policy);
    // As a routine, this would rewrite the whole table after every load.
    if (policy.effort == Effort::Full) {
      for (Group& files : partitions | std::views::values) {
        merges.append_range(ranges.take_overlapping(files));
      }
    }
    for (Group& group : choose_files(partitions, policy, deleted, is_joined)) {
      if (is_joined) {
        batches.append_range(group);
      } else {
        merges.push_back(ranges.plan(std::move(group)));
      }
    }
  }
  if (!batches.empty()) merges.push_back(ranges.plan(std::move(batches)));
  return merges;
}

// To be called for each row. Now and then it looks whether to give way.
std::function<void()> make_tick(Relation relation, const Policy& policy) {
  return [relation, yields = policy.yields, rows = int64_t{0}]() mutable {
    if (yields && ++rows % kRowsBetweenLooks == 0 && is_in_the_way(relation)) pg::give_way();
  };
}

void write_files(Relation relation, const Policy& policy, std::span<const Merge> merges,
                 Move& move) {
  IdSet all;
  for (const catalog::Stored& each : move.ended) all.add(piece_of(each).ids);
  move.dropped = move.dropped.among(all);
  pg::Progress progress(policy.command, relation->rd_id, all.size() - move.dropped.size());
  const std::function<void()> tick = make_tick(relation, policy);
  const auto after_each_row = [&] {
    progress.advance();
    tick();
  };
  for (const Merge& merge : merges) {
    std::vector<Piece> pieces{std::from_range, merge.sources | std::views::transform(piece_of)};
    IdSet hidden = move.dropped.among(visible_ids(pieces));
    pieces = without(std::move(pieces), std::move(hidden));
    const auto write = [&](const RowIds* one_file) {
      for (const auto& writer : rewrite_rows({.relation = relation,
                                              .pieces = pieces,
                                              .one_file = one_file,
                                              .after_each_row = after_each_row})) {
        move.added.push_back(writer->finish());
        if (RelationIsPermanent(relation)) new_files::log(writer->finish()->path);
      }
    };
    if (merge.files.empty()) write(nullptr);
    for (const RowIds& ids : merge.files) write(&ids);
    if (policy.yields && is_in_the_way(relation)) pg::give_way();
  }
  int64_t missing = all.size() - move.dropped.size();
  for (const auto& file : move.added) missing -= file->rows();
  if (missing != 0) {
    throw Error(sqlstate::kInternalError, fmt("compaction lost count of {}", move.table_name));
  }
}

std::shared_ptr<Move> begin_move(Relation relation, const View& view, const Policy& policy) {
  auto move =
      std::make_shared<Move>(policy.command, relation->rd_id, pg::qualified_name(relation->rd_id),
                             *view.table, *view.generation);
  move->dropped = catalog::list_deletes(move->generation, GetActiveSnapshot());
  return move;
}

txn::Step carry_out(Relation relation, const Policy& policy, std::span<const Merge> merges,
                    const std::shared_ptr<Move>& move) {
  move->ended.assign_range(merges | std::views::transform(&Merge::sources) | std::views::join);
  write_files(relation, policy, merges, *move);
  pending_moves.add(move);
  return [move](catalog::SnapshotRun& run) { move->publish(run); };
}

}  // namespace

bool compact(Relation relation, const Policy& policy) {
  require_the_present(relation);
  if (!lock_for_maintenance(relation, !policy.yields)) pg::give_way();
  const pg::FreshSnapshot now;
  const View view(relation, nullptr);
  if (!view.table || catalog::live_generation(view.table->id) != view.generation) return false;
  const auto move = begin_move(relation, view, policy);
  const RangePlanner ranges(relation, move->dropped, make_tick(relation, policy));
  const std::vector<Merge> merges = choose(view, policy, move->dropped, ranges);
  if (merges.empty() &&
      (policy.effort != Effort::Routine ||
       catalog::count_mergeable_deletes(move->generation, now.get()) < kManyDeleteRecords)) {
    return false;
  }
  if (policy.yields && owner_of(view.table->storage) != Owner::ThisDatabase) return false;
  require_ownership(view.table->storage);
  txn::defer(carry_out(relation, policy, merges, move));
  return true;
}

std::optional<Moved> flush_and_rewrite(Relation relation, std::span<const catalog::Stored> files,
                                       const Policy& policy) {
  const View view(relation, nullptr);
  Group batches = catalog::list_batches(*view.table, *view.generation, GetActiveSnapshot());
  if (batches.empty() && files.empty()) return std::nullopt;
  const auto move = begin_move(relation, view, policy);
  const RangePlanner ranges(relation, move->dropped, make_tick(relation, policy));
  std::vector<Merge> merges;
  for (const catalog::Stored& each : files) merges.push_back({{each}});
  if (!batches.empty()) merges.push_back(ranges.plan(std::move(batches)));
  txn::Step step = carry_out(relation, policy, merges, move);
  return Moved{move->added, std::move(step)};
}

bool has_pending_move(Oid table) {
  return std::ranges::any_of(pending_moves.living(),
                             [&](const auto& move) { return move->relation == table; });
}

}  // namespace tarn::maintenance
