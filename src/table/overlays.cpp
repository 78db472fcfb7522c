#include "table/overlays.h"

#include "catalog/snapshots.h"
#include "pg/settings.h"
#include "table/generation.h"
#include "table/locks.h"
#include "table/stores.h"
#include "table/view.h"

namespace tarn::overlays {
namespace {

// At least what all overlays hold, so that they need not be added up for each row.
size_t buffered_at_most = 0;

void spill_if_over_budget() {
  while (buffered_at_most > settings::write_buffer_bytes()) {
    const auto overlays = all() | std::views::values;
    buffered_at_most = std::ranges::fold_left(
        overlays | std::views::transform(&Overlay::buffered_bytes), size_t{0}, std::plus{});
    if (buffered_at_most <= settings::write_buffer_bytes()) return;
    (*std::ranges::max_element(overlays, {}, &Overlay::buffered_bytes)).spill();
  }
}

}  // namespace

ByGeneration& all() {
  static auto* const overlays = new ByGeneration;  // never destroyed: they need a living server
  return *overlays;
}

Overlay* find(int64_t generation) {
  const auto found = all().find(generation);
  return found != all().end() ? &found->second : nullptr;
}

Overlay& of(Relation relation) {
  // As for a heap row: the transaction needs an id, and parallel mode forbids taking one.
  pg::call(GetCurrentTransactionId);
  require_the_present(relation);
  const int64_t generation = ensure_generation(relation).id;
  if (Overlay* overlay = find(generation)) return *overlay;
  if (const View view(relation, nullptr); view.table) {
    catalog::require_visible(view.table->begin_snapshot, "table", pg::relation_name(relation));
    if (!view.table->storage.is_default()) require_ownership(view.table->storage, true);
  }
  return all().try_emplace(generation, relation).first->second;
}

void insert(Relation relation, std::span<TupleTableSlot* const> slots, CommandId command) {
  Overlay& overlay = of(relation);
  for (TupleTableSlot* slot : slots) {
    const size_t before = overlay.buffered_bytes();
    slot->tts_tid = tid_of(overlay.insert(relation, slot, command));
    slot->tts_tableOid = relation->rd_id;
    buffered_at_most += overlay.buffered_bytes() - std::min(before, overlay.buffered_bytes());
    spill_if_over_budget();
  }
}

bool hide_rows_from_workers() {
  return std::ranges::any_of(all() | std::views::values, &Overlay::has_changes);
}

}  // namespace tarn::overlays
