// Calls of the metastore's functions.
#pragma once

#include "pg/admin.h"
#include "pg/call.h"
#include "txn/changes.h"

namespace tarn::metastore {

using pg::Call;
using pg::fail_argument;
using pg::notice;
using pg::text_datum;

// At commit, in the order of the calls. DDL on `object` then logs nothing more.
inline void log_call(const Call& call, Oid object = InvalidOid) {
  if (object != InvalidOid) txn::note(txn::Change::Call, object);
  txn::defer([name = call.name(), given = call.arguments()](catalog::SnapshotRun& run) {
    run.log(name, given);
  });
}

}  // namespace tarn::metastore
