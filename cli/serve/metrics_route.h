// The figures of `tarn status`, for Prometheus.
#pragma once

#include "serve/route.h"
#include "status/metrics.h"

namespace tarn::cli::serve {

inline constexpr const char* kMetricsPath = "/metrics";

[[nodiscard]] inline Route metrics_route() {
  return {.method = "GET",
          .path = kMetricsPath,
          .summary = "Tables, background jobs and problems, in Prometheus's text format",
          .handler =
              [](const Request&, db::Connection& db) {
                return Response{status::as_metrics(status::read_report(db)), status::kMetricsType};
              },
          .media_type = "text/plain"};
}

}  // namespace tarn::cli::serve
