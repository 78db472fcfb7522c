// Logical decoding sees no change to a lake table, so a subscriber would silently fall behind.
#pragma once

#include "pg/server.h"

namespace tarn::access {

// After CREATE or ALTER PUBLICATION: refuses a lake table that is named, and warns of those that
// FOR ALL TABLES or FOR TABLES IN SCHEMA takes in. Ignores other statements.
void check_publication_statement(Node* statement);

// After a table has become a lake table or a partition.
void check_not_published(Oid table);

}  // namespace tarn::access
