#include "node/greeting.h"

extern "C" {
#include <access/xlog.h>
}

#include "catalog/catalog_server.h"
#include "node/wire.h"
#include "pg/guard.h"

namespace tarn::node {

Greeting Greeting::own() {
  return {
      fmt("PostgreSQL {} and protocol {}", PG_MAJORVERSION, kProtocol), GetDatabaseEncodingName(),
      catalog::is_node(), fmt("{} {} {}", GetSystemIdentifier(), PgStartTime, MyDatabaseId),
      fmt("{} {}", GetSystemIdentifier(), RecoveryInProgress() ? 0 : GetWALInsertionTimeLine())};
}

// Inlined rows, and values that have no form in Parquet, travel as the server holds them.
Greeting Greeting::accept(std::string_view bytes) {
  const Greeting ours = own();
  const auto require_same = [](const char* what, const std::string& there,
                               const std::string& here) {
    if (there == here) return;
    throw Error(sqlstate::kFeatureNotSupported,
                fmt("a compute node must have the {} of its catalog server", what),
                fmt("That has {}, and this database {}.", there, here));
  };
  require_same("versions", Reader(bytes).next<std::string>(), ours.versions);
  auto theirs = decode<Greeting>(bytes);
  require_same("encoding", theirs.encoding, ours.encoding);
  if (theirs.is_node && theirs.database != ours.database) {
    throw Error(sqlstate::kWrongState, "the catalog server is itself a compute node", {},
                "Name the database that has the tables.");
  }
  return theirs;
}

}  // namespace tarn::node
