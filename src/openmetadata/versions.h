// Stores what openmetadata_internal.revise() makes of each relation that DDL has touched.
//
// That function reads only system catalogs and its arguments, and the rows are read and written
// here, past every snapshot. So no isolation level makes two transactions' DDL conflict.
#pragma once

#include "pg/server.h"

namespace tarn::openmetadata {

struct Touch {
  Oid catalog;
  Oid object;
  Oid role;

  bool operator==(const Touch&) const = default;
};

// A failure other than a cancel is only a warning: the next change makes up for it.
void record_versions(std::span<const Touch> touches);

// InvalidOid for one that is gone, or a domain's.
[[nodiscard]] Oid table_of_constraint(Oid constraint);

}  // namespace tarn::openmetadata
