// How often each shape of statement has run since the counts were last saved, in shared memory.
//
// The memory is fixed. When it runs low, new shapes are counted without their text, which takes
// little room; when it is full, they are not counted.
#pragma once

#include "openmetadata/facts.h"

namespace tarn::openmetadata {

struct Shape {
  std::span<const Fact> facts;
  std::string_view text;
};

struct Run {
  Oid role;
  TimestampTz end;
  int64_t microseconds;
};

// The runs of one shape on one day.
struct Tally {
  std::vector<Fact> facts;
  std::string text;
  uint64_t count;
  Run last;
};

// Where a shape was counted, until the next take_tallies().
struct Place {
  uint64_t epoch = 0;
  size_t offset = 0;
};

void request_counters();

// In the current database.
Place count_runs(const Shape& shape, const Run& last, uint64_t count = 1);
// For the same text again. False if it takes count_runs().
[[nodiscard]] bool count_again(Place place, std::span<const Fact> facts, const Run& run);
// Removes them, but for those that may name a table that has not been committed yet.
[[nodiscard]] std::vector<Tally> take_tallies(Oid database);

}  // namespace tarn::openmetadata
