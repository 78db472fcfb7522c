// Beginning and ending the publication of a table as Iceberg. Both take effect at commit.
#pragma once

#include "pg/server.h"

namespace tarn::publishing {

// The table as the transaction leaves it, or as it is now if the transaction changes nothing of it.
// For one that is published already, this is what the worker would do.
void publish(Relation table);

// False if it was not published.
bool unpublish(Relation table);

}  // namespace tarn::publishing
