// Decides whether the backend can run a pushed query itself, and gathers its rows for that.
#pragma once

#include "direct/select.h"
#include "engine/column_reader.h"
#include "pushdown/table_source.h"
#include "translate/translate.h"

namespace tarn::pushdown {

struct DirectRun {
  direct::Answer answer;
  int64_t rows_read;
};

// The query has one scan, for which the source has chosen its files. Nothing if the engine has to
// run it.
[[nodiscard]] std::optional<DirectRun> run_directly(const translate::TranslatedQuery& query,
                                                    const TableSource& source,
                                                    engine::ColumnReader& reader);

}  // namespace tarn::pushdown
