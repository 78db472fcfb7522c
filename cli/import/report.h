// What an import detected, as lines for people.
#pragma once

#include "import/plan/plan.h"

namespace tarn::cli::importing {

[[nodiscard]] std::vector<std::string> describe_files(std::span<const FileSurvey> files,
                                                      std::span<const std::string> passed_over);

[[nodiscard]] std::vector<std::string> describe_columns(const Plan& plan);

}  // namespace tarn::cli::importing
