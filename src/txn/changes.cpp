#include "txn/changes.h"

#include "pg/settings.h"
#include "table/locks.h"

namespace tarn::txn {
namespace {

struct Note {
  SubTransactionId subtransaction;
  std::optional<Change> change;
  Oid object = InvalidOid;
  pg::JsonObject arguments;
  Step step;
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

void note_arguments(Oid table, pg::JsonObject arguments) {
  notes.push_back({GetCurrentSubTransactionId(), std::nullopt, table, std::move(arguments)});
}

pg::JsonObject noted_arguments(Oid table) {
  const auto found = std::ranges::find_if(
      notes, [&](const Note& each) { return each.object == table && !each.arguments.empty(); });
  return found != notes.end() ? found->arguments : pg::JsonObject();
}

void defer(Step step) {
  pg::call(GetCurrentTransactionId);  // as any write does, which parallel mode forbids
  notes.push_back({.subtransaction = GetCurrentSubTransactionId(), .step = std::move(step)});
}

std::vector<Deferred> deferred_steps() {
  std::vector<Deferred> steps;
  std::map<Oid, size_t> next_step;
  for (const Note& each : notes) {
    if (each.step) steps.push_back({each.step});
    if (each.change == Change::Definition) next_step.try_emplace(each.object, steps.size());
    if (each.change == Change::Placement) next_step[each.object] = steps.size();
  }
  steps.emplace_back();
  for (const auto& [table, index] : next_step) steps[index].awaits.insert(table);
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
