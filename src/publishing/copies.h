// A data file again, in the form that readers need: the same rows at the same positions.
#pragma once

#include "publishing/columns.h"
#include "table/new_files.h"

namespace tarn::publishing {

// Its fields have the published ids. It has the text field of each column with irregular values.
[[nodiscard]] std::shared_ptr<const DataFile> write_copy(
    Relation part, const Layout& layout, const std::shared_ptr<const DataFile>& file,
    const new_files::Destination& destination);

}  // namespace tarn::publishing
