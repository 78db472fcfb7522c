// Takes count, min and max over a whole table from the statistics of its files, where those are
// exact. The engine still aggregates the other rows, and combines the two.
#pragma once

#include "pushdown/table_source.h"
#include "translate/translate.h"

namespace tarn::pushdown {

void answer_from_catalog(const translate::TranslatedQuery& query,
                         const std::function<TableSource&(const RangeTblEntry*)>& source_of);

}  // namespace tarn::pushdown
