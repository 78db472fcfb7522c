// The identity and the settings under which the functions of openmetadata_internal run.
#pragma once

#include "pg/identity.h"

namespace tarn::openmetadata {

inline constexpr const char* kInternalSchema = "openmetadata_internal";

class InternalScope {
 public:
  InternalScope() {
    pg::set_for_now("search_path", fmt("{}, pg_temp", kInternalSchema));
    pg::set_for_now("standard_conforming_strings", "on");
    pg::set_for_now("quote_all_identifiers", "off");
    // Their statements look up a few rows each, and planning would take longer than that.
    pg::set_for_now("plan_cache_mode", "force_generic_plan");
    pg::set_for_now("jit", "off");
  }

 private:
  pg::Elevated elevated_;
};

}  // namespace tarn::openmetadata
