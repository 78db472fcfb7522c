// Who runs what in schema lakets.
//
// A function that changes a registry is a wrapper, which calls its namesake in lakets_internal as a
// superuser, and tells it who called. That checks the caller's rights, and runs each statement that
// could reach a user's code as a user, through run_as().
#pragma once

#include "pg/scopes.h"

extern "C" {
#include <commands/trigger.h>
}

namespace tarn::timeseries {

struct Caller {
  Oid role = InvalidOid;
  std::string search_path;
  std::string time_zone;
  TriggerData* trigger = nullptr;  // whose transition tables run_as() shows
  bool is_nested = false;          // called by what another such function does
};

class Elevated {
 public:
  explicit Elevated(TriggerData* trigger = nullptr);

 private:
  Caller caller_;
  pg::Assignment<const Caller*> current_;
  pg::AsRole superuser_;
};

// Throws outside an Elevated.
[[nodiscard]] const Caller& current_caller();

// Until the innermost pg::NeutralSettings ends.
void set_for_now(const char* setting, const std::string& value);

}  // namespace tarn::timeseries
