// tarn import: makes a table of files, or appends them to one.
#include "import/importer.h"
#include "output/messages.h"

namespace tarn::cli::importing {
namespace {

Flags flags;

const Registration kRegistration({
    .name = "import",
    .summary = "Load CSV, TSV, JSON, Parquet or xlsx files into a new or existing table",
    .options = flags.options(),
    .run = [] { return with_explanations([] { run_import(flags.request()); }); },
});

}  // namespace
}  // namespace tarn::cli::importing
