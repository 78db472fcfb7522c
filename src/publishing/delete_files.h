// Position-delete files.
#pragma once

#include "model/id_set.h"
#include "table/new_files.h"

namespace tarn::publishing {

// For those of a data file's `ids` that are `deleted`. Readers ignore the deletes unless `data_uri`
// is spelt just as in the manifest. Returns the file's size.
[[nodiscard]] int64_t write_delete_file(const std::string& data_uri, const RowIds& ids,
                                        const IdSet& deleted,
                                        const new_files::Destination& destination);

}  // namespace tarn::publishing
