// What each background job last did in each database.
//
// It is kept in shared memory, since a table would make an idle server write, and could not take
// the news of a full disk. These functions raise as the server's own do.
#pragma once

#include "pg/server.h"

namespace tarn::maintenance::job_log {

// A time is 0 until there is one.
struct Entry {
  Oid database;
  std::array<char, 32> job;
  TimestampTz last_start;  // of the last run that has ended
  TimestampTz last_end;
  TimestampTz running_since;
  int64_t runs;
  int64_t failures;  // of steps; a run goes on after one
  TimestampTz last_failure;
  // These are in the database's encoding, and cut to fit.
  std::array<char, 96> step;
  std::array<char, 384> message;
  std::array<char, 128> hint;
};

void note_start(const char* job, Oid database);
void note_end(const char* job, Oid database);
// `hint` may be null.
void note_failure(const char* job, Oid database, const char* step, const char* message,
                  const char* hint);

// Copies, as a list of Entry.
[[nodiscard]] List* entries_of(Oid database);

}  // namespace tarn::maintenance::job_log
