// All of this backend's overlays, and the memory that they share.
#pragma once

#include "table/overlay.h"

namespace tarn::overlays {

using ByGeneration = std::map<int64_t, Overlay>;

[[nodiscard]] ByGeneration& all();
[[nodiscard]] Overlay* find(int64_t generation);

// For changing the relation.
[[nodiscard]] Overlay& of(Relation relation);

// Sets each slot's TID.
void insert(Relation relation, std::span<TupleTableSlot* const> slots, CommandId command);

// Whether a lake table holds rows that only this process can see.
[[nodiscard]] bool hide_rows_from_workers();

}  // namespace tarn::overlays
