// Which field of which file goes to which column.
#pragma once

#include "import/plan/plan.h"

namespace tarn::cli::importing {

// A plan whose mappings have no notations yet, and whose new columns no types.
[[nodiscard]] Plan match_columns(std::span<const FileSurvey> files, const PlanOptions& options,
                                 const std::optional<std::vector<TableColumn>>& table);

// The column that a flag means. Throws if there is none.
[[nodiscard]] size_t column_called(const Plan& plan, const std::string& name,
                                   std::string_view flag);

}  // namespace tarn::cli::importing
