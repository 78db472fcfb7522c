// One import: a pass that surveys the files, a plan, and a pass that loads them in one transaction.
#pragma once

#include "import/flags.h"

namespace tarn::cli::importing {

// Prints what it detected and did. Throws Error, db::Error or Fatal.
void run_import(Request request);

}  // namespace tarn::cli::importing
