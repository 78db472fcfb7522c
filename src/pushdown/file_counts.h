// What became of the files of a scan, for EXPLAIN.
#pragma once

#include <cstdint>

namespace tarn::pushdown {

struct FileCounts {
  int64_t read = 0;
  int64_t cached = 0;  // among those
  int64_t pruned = 0;
  int64_t summarized = 0;  // their statistics gave the answer

  void operator+=(const FileCounts& more) {
    read += more.read;
    cached += more.cached;
    pruned += more.pruned;
    summarized += more.summarized;
  }
};

}  // namespace tarn::pushdown
