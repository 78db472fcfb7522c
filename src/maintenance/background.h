// What the background workers share.
#pragma once

#include "pg/server.h"

namespace tarn::maintenance {

void connect_worker(Oid database, const char* lock_timeout);

// Does nothing where the extension is not installed. A failure is logged, unless it is about a
// lock, and gives false.
bool in_transaction(const char* activity, const std::function<bool()>& step);

}  // namespace tarn::maintenance
