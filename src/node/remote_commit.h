// Commits on the catalog server, and learns what became of a commit whose answer was lost.
#pragma once

#include "node/connection.h"

namespace tarn::node {

// Returns if the transaction has committed, and then false if the connection is of no more use.
// Throws 08007 if that cannot be told; after any other error it has not committed.
[[nodiscard]] bool commit_remotely(Connection& connection);

// On the catalog server: the current transaction's id, which no crash will then give to another.
[[nodiscard]] std::optional<uint64> make_transaction_id_durable();

}  // namespace tarn::node
