// Block 0 of a lake table's own file: the generation of its rows, and the next row id.
//
// The catalog lists rows by generation, never by OID, so a table's contents follow whatever
// PostgreSQL does with its file: TRUNCATE, rewrites, their rollback, and the reset of an unlogged
// table after a crash.
#pragma once

#include "pg/server.h"

#include "model/row_ids.h"

namespace tarn {

struct Generation {
  int64_t id;
  RowId next_row_id;
  bool is_rewrite;  // its rows were copied from an earlier generation
};

// Nothing before the first write.
[[nodiscard]] std::optional<Generation> read_generation(Relation relation);
Generation ensure_generation(Relation relation);
void copy_generation(Relation from, Relation to);

[[nodiscard]] Run reserve_row_ids(Relation relation, int64_t count);

// Gives back ids that were never used, unless others have been reserved since.
void return_row_ids(Relation relation, Run unused);

// The table that a relation is, or whose rewrite it holds.
[[nodiscard]] inline Oid owner_of(Relation relation) {
  return relation->rd_rel->relrewrite != InvalidOid ? relation->rd_rel->relrewrite
                                                    : relation->rd_id;
}

// A row's id is its TID. Bitmap scans cannot take offsets much larger than this.
inline constexpr int64_t kRowsPerBlock = 256;

[[nodiscard]] inline ItemPointerData tid_of(RowId id) {
  ItemPointerData tid;
  ItemPointerSet(&tid, id / kRowsPerBlock, (id % kRowsPerBlock) + 1);
  return tid;
}

// Nothing for a TID that no row can have.
[[nodiscard]] inline std::optional<RowId> row_id_of(const ItemPointerData& tid) {
  const OffsetNumber offset = ItemPointerGetOffsetNumberNoCheck(&tid);
  if (offset < 1 || offset > kRowsPerBlock) return std::nullopt;
  return (ItemPointerGetBlockNumberNoCheck(&tid) * kRowsPerBlock) + offset - 1;
}

}  // namespace tarn
