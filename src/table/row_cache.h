// Decoded row groups, for reading rows by id.
//
// Reaching one row of a Parquet file costs as much as decoding its row group. The latest groups are
// kept in memory. Joins can ask for rows in any order, so a group that a transaction needs again
// after it was evicted goes to a local file, as tuples.
#pragma once

#include "pg/server.h"

#include "model/data_file.h"

namespace tarn::row_cache {

// The values are valid until the next call.
void read(const std::shared_ptr<const DataFile>& file, int64_t position, TupleDesc descriptor,
          Datum* values, bool* nulls);

// At the end of a transaction or subtransaction that was rolled back.
void drop_spilled() noexcept;

}  // namespace tarn::row_cache
