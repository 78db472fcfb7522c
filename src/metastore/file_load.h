// Adds one outside file to a table: as it is where it can stand for the rows, else row by row.
#pragma once

#include "metastore/source_file.h"
#include "pg/progress.h"
#include "table/row_loader.h"

namespace tarn::metastore {

void load_file(Relation relation, const SourceFile& source, RowLoader& loader,
               pg::Progress& progress);

}  // namespace tarn::metastore
