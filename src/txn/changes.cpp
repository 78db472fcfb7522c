#include "txn/changes.h"

#include "catalog/layouts.h"
#include "pg/settings.h"
#include "table/locks.h"

namespace tarn::txn {
namespace {

struct Note {
  SubTransactionId subtransaction;
  std::optional<Change> change;
  Oid object = InvalidOid;
  std::string layout;
  Step step;
  bool is_for_the_end = false;
};

std::vector<Note> notes;

}  // namespace

void note(Change change, Oid object) {
  if (settings::as_of() && (change == Change::Definition || change == Change::Truncation)) {
    require_the_present(pg::OpenRelation(object, NoLock).get());
  }
  const SubTransactionId subtransaction = GetCurrentSubTransactionId();
  if (notes.empty() || notes.back().change != change || notes.back().object != object ||
      notes.back().subtransaction != subtransaction) {
    notes.push_back({subtransaction, change, object});
  }
}

void note_layout(Relation relation) {
  notes.push_back({GetCurrentSubTransactionId(), std::nullopt, relation->rd_id,
                   catalog::capture_layout(relation->rd_att)});
}

std::vector<std::string> noted_layouts(Oid table) {
  std::vector<std::string> layouts;
  for (const Note& each : notes) {
    if (each.object == table && !each.layout.empty()) layouts.push_back(each.layout);
  }
  return layouts;
}

void defer(Step step) {
  pg::call(GetCurrentTransactionId);  // as any write does, which parallel mode forbids
  notes.push_back({.subtransaction = GetCurrentSubTransactionId(), .step = std::move(step)});
}

void defer_to_the_end(Step step) {
  defer(std::move(step));
  notes.back().is_for_the_end = true;
}

std::vector<Deferred> deferred_steps() {
  std::vector<Deferred> steps;
  std::map<Oid, size_t> next_step;
  for (const Note& each : notes) {
    if (each.step && !each.is_for_the_end) steps.push_back({each.step});
    if (each.change == Change::Definition) next_step.try_emplace(each.object, steps.size());
    if (each.change == Change::Placement) next_step[each.object] = steps.size();
  }
  steps.emplace_back();
  for (const auto& [table, index] : next_step) steps[index].awaits.insert(table);
  for (const Note& each : notes) {
    if (each.is_for_the_end) steps.push_back({each.step});
  }
  return steps;
}

bool has_deferred_steps() {
  return std::ranges::any_of(notes, [](const Note& each) { return each.step != nullptr; });
}

std::vector<Oid> noted(Change change) {
  std::vector<Oid> objects;
  std::set<Oid> seen;
  for (const Note& each : notes) {
    if (each.change == change && seen.insert(each.object).second) objects.push_back(each.object);
  }
  return objects;
}

void forget_changes(SubTransactionId from) noexcept {
  while (!notes.empty() && notes.back().subtransaction >= from) notes.pop_back();
}

}  // namespace tarn::txn
