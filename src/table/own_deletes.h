// The rows that this backend has deleted from one generation and not yet published.
#pragma once

#include "pg/server.h"

#include "model/id_set.h"
#include "model/successor.h"

namespace tarn {

class OwnDeletes {
 public:
  [[nodiscard]] const IdSet& all() const { return all_; }
  [[nodiscard]] bool has_uncommitted() const { return !steps_.empty(); }

  void add(RowId id, Successor successor, CommandId command);

  // Expiry publishes its ids itself, in one snapshot for all tables.
  void add_expired(const IdSet& ids, CommandId command);
  [[nodiscard]] IdSet without_expired() const;

  // The command that deleted a row in all(), if it is `command` or a later one.
  [[nodiscard]] std::optional<CommandId> deleted_since(RowId id, CommandId command) const;

  // What commands before `command` deleted.
  [[nodiscard]] IdSet before(CommandId command) const;

  // Of a row that this transaction deleted. To ask of many, use successors().
  [[nodiscard]] Successor successor_of(RowId id) const;
  [[nodiscard]] std::function<Successor(RowId)> successors() const;

  // The deleted rows and their successors.
  [[nodiscard]] IdSet mentioned() const;

  void roll_back(SubTransactionId subtransaction) noexcept;

  // For a temporary table: the deletes hold for every later snapshot.
  void commit() noexcept { steps_.clear(); }

 private:
  // Consecutive rows whose successors are consecutive too.
  struct Updates {
    Run ids;
    Successor first;
  };

  // What one command deleted in one subtransaction.
  struct Step {
    CommandId command;
    CommandId latest_command;  // of this and all earlier steps
    SubTransactionId subtransaction;
    IdSet ids;
    std::vector<Updates> updates;
    bool is_expiry = false;
  };

  void begin_step(CommandId command);

  // Newest first.
  [[nodiscard]] auto steps_since(CommandId command) const {
    return std::views::reverse(steps_) | std::views::take_while([=](const Step& step) {
             return step.latest_command >= command;
           }) |
           std::views::filter([=](const Step& step) { return step.command >= command; });
  }

  std::vector<Step> steps_;
  IdSet all_;
};

}  // namespace tarn
