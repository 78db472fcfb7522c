#include "table/own_deletes.h"

namespace tarn {

void OwnDeletes::begin_step(CommandId command) {
  const CommandId latest = steps_.empty() ? command : steps_.back().latest_command;
  steps_.push_back({command, std::max(latest, command), GetCurrentSubTransactionId()});
}

void OwnDeletes::add_expired(const IdSet& ids, CommandId command) {
  begin_step(command);
  steps_.back().is_expiry = true;
  steps_.back().ids.add(ids);
  all_.add(ids);
}

IdSet OwnDeletes::without_expired() const {
  IdSet ids;
  ids.add(all_);
  for (const Step& step : steps_) {
    if (step.is_expiry) ids.remove(step.ids);
  }
  return ids;
}

void OwnDeletes::add(RowId id, Successor successor, CommandId command) {
  if (steps_.empty() || steps_.back().command != command || steps_.back().is_expiry ||
      steps_.back().subtransaction != GetCurrentSubTransactionId()) {
    begin_step(command);
  }
  std::vector<Updates>& updates = steps_.back().updates;
  if (!updates.empty() && updates.back().ids.end() == id &&
      updates.back().first.after(updates.back().ids.count) == successor) {
    ++updates.back().ids.count;
  } else if (successor != Successor::none()) {
    updates.push_back({{id, 1}, successor});
  }
  steps_.back().ids.add(id);
  all_.add(id);
}

std::optional<CommandId> OwnDeletes::deleted_since(RowId id, CommandId command) const {
  for (const Step& step : steps_since(command)) {
    if (step.ids.contains(id)) return step.command;
  }
  return std::nullopt;
}

IdSet OwnDeletes::before(CommandId command) const {
  IdSet ids;
  ids.add(all_);
  for (const Step& step : steps_since(command)) ids.remove(step.ids);
  return ids;
}

Successor OwnDeletes::successor_of(RowId id) const {
  for (const Step& step : std::views::reverse(steps_)) {
    if (!step.ids.contains(id)) continue;
    for (const Updates& run : std::views::reverse(step.updates)) {
      if (run.ids.contains(id)) return run.first.after(id - run.ids.first);
    }
    break;
  }
  return Successor::none();
}

std::function<Successor(RowId)> OwnDeletes::successors() const {
  std::vector<Updates> sorted;
  for (const Step& step : steps_) sorted.append_range(step.updates);
  const auto end = [](const Updates& run) { return run.ids.end(); };
  std::ranges::sort(sorted, {}, end);
  return [end, sorted = std::move(sorted)](RowId id) {
    const auto run = std::ranges::upper_bound(sorted, id, {}, end);
    if (run == sorted.end() || !run->ids.contains(id)) return Successor::none();
    return run->first.after(id - run->ids.first);
  };
}

IdSet OwnDeletes::mentioned() const {
  IdSet ids;
  ids.add(all_);
  for (const Step& step : steps_) {
    for (const Updates& run : step.updates) {
      if (run.first.is_row()) ids.add(RowIds({run.first.id(), run.ids.count}));
    }
  }
  return ids;
}

void OwnDeletes::roll_back(SubTransactionId subtransaction) noexcept {
  for (; !steps_.empty() && steps_.back().subtransaction >= subtransaction; steps_.pop_back()) {
    all_.remove(steps_.back().ids);
  }
}

}  // namespace tarn
