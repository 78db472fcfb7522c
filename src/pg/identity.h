// Who runs what in schemas lakets and openmetadata.
//
// A function that needs Tarn's own tables is a wrapper, which calls its namesake in SCHEMA_internal
// as a superuser, and tells it who called. That checks the caller's rights, and runs each statement
// that could reach a user's code as a user, through run_as().
#pragma once

#include "pg/call.h"
#include "pg/scopes.h"

extern "C" {
#include <commands/trigger.h>
}

namespace tarn::pg {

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
  Assignment<const Caller*> current_;
  AsRole superuser_;
};

// Throws outside an Elevated.
[[nodiscard]] const Caller& current_caller();

// The current user, or within an Elevated its caller.
[[nodiscard]] Oid acting_role();

// What a wrapper does within its Elevated.
Datum call_namesake(const Call& call);

// Until the innermost NeutralSettings ends.
void set_for_now(const char* setting, const std::string& value);

}  // namespace tarn::pg
