// Copies the catalog to a server, in an order in which nothing refers to what comes later.
//
// A second run must change nothing. Where OpenMetadata would not treat a repeated request as a
// no-op, the server is first asked what it has.
#pragma once

#include "publish/server.h"
#include "publish/source.h"

namespace tarn::cli::publish {

struct Outcome {
  size_t published = 0;
  size_t deleted = 0;
  size_t failures = 0;  // each is reported on standard error, with its table
};

[[nodiscard]] Outcome publish(Source& source, Server& server, bool with_samples);

}  // namespace tarn::cli::publish
