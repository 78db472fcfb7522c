// What long commands are doing, for metastore.stat_progress_maintenance.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

struct ProgressReport {
  int pid = 0;
  Oid database = InvalidOid;
  Oid table = InvalidOid;
  const char* command = nullptr;  // a literal, at the same address in every backend
  TimestampTz started = 0;
  int64_t rows_total = 0;
  int64_t rows_done = 0;
  Oid role = InvalidOid;
};

// Shows a command for as long as it lives.
class Progress {
 public:
  Progress(const char* command, Oid table, int64_t rows_total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void expect(int64_t more_rows);
  void advance(int64_t rows = 1);

  [[nodiscard]] static std::vector<ProgressReport> of_all_backends();

 private:
  ProgressReport& report_;
};

}  // namespace tarn::pg
