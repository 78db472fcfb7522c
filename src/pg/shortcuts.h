// Takes the server past all of Tarn's hooks at once, for the calls that concern none of them.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

// Sets a hook, and returns what `ours` must go on to.
template <typename Hook>
[[nodiscard]] Hook chain(Hook& hook, Hook ours, Hook standard) {
  const Hook earlier = std::exchange(hook, ours);
  return earlier != nullptr ? earlier : standard;
}

// The hooks that `install` adds may not be told of a transaction statement, a call of a function, a
// search of a schema, or the start of a serial plan for plain tables.
void install_behind_shortcuts(void (*install)());

// As RegisterXactCallback, but without the commits of transactions that passed through neither
// pg::entry nor pg::call. Only while the library is loaded.
void on_transaction(void (*callback)(XactEvent));

// From now on the callbacks hear of those commits too.
void watch_every_commit();

}  // namespace tarn::pg
