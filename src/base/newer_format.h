// The refusal of what a later release has stored.
#pragma once

#include "base/error.h"
#include "base/format.h"

namespace tarn {

[[noreturn]] inline void fail_newer_format(std::string_view what, int64_t found, int64_t known) {
  throw Error(sqlstate::kFeatureNotSupported, fmt("{} is from a newer release of Tarn", what),
              fmt("It has format {}, and this release reads up to format {}.", found, known),
              "Install that release again, or restore a backup from before the upgrade.");
}

}  // namespace tarn
