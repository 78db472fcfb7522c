#include "openmetadata/settings.h"

#include "pg/server.h"

extern "C" {
#include <utils/plancache.h>
}

#include "openmetadata/hooks.h"

namespace tarn::openmetadata {
namespace {

char* service_name;  // SQL reads it

bool check_service_name(char** name, void** /*extra*/, GucSource /*source*/) {
  GUC_check_errdetail("It must not be empty.");
  return **name != '\0';
}

// Plans that were made while it was off lack some facts.
void assign_track_usage(bool is_on, void* /*extra*/) {
  if (is_on && !tracks_usage && OidIsValid(MyDatabaseId)) ResetPlanCache();
}

}  // namespace

void define_settings() {
  DefineCustomStringVariable("tarn.service_name", "Sets the first part of names in the catalog.",
                             nullptr, &service_name, "tarn", PGC_USERSET, GUC_IS_NAME,
                             check_service_name, nullptr, nullptr);
  DefineCustomBoolVariable("tarn.track_usage", "Counts the statements that use each table.",
                           nullptr, &tracks_usage, true, PGC_SUSET, 0, nullptr, assign_track_usage,
                           nullptr);
}

}  // namespace tarn::openmetadata
