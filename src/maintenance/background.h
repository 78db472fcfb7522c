// What the background workers share.
#pragma once

#include "pg/server.h"

namespace tarn::maintenance {

void connect_worker(Oid database, const char* lock_timeout);

// Does nothing where the extension is not installed. A failure gives false, and goes to the
// server's log and the job log unless it is about a lock.
bool in_transaction(const char* activity, const std::function<bool()>& step);

}  // namespace tarn::maintenance
