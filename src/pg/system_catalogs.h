// Look-ups in PostgreSQL's catalogs that have no cache.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

// Visits the rows whose columns hold these OIDs. `index` starts with those columns, or is
// InvalidOid.
void scan_catalog(Oid catalog, Oid index, std::initializer_list<std::pair<AttrNumber, Oid>> values,
                  const std::function<void(HeapTuple, TupleDesc)>& visit);

// The relations that have this value in a column of pg_class, by OID.
[[nodiscard]] std::vector<Oid> relations_where(AttrNumber column, Oid value);

struct Object {
  Oid catalog;
  Oid id;

  auto operator<=>(const Object&) const = default;
};

// What pg_depend says needs the object, or a column of it.
[[nodiscard]] std::set<Object> dependents_of(Object object);

// The relation that a rule or a policy belongs to, or InvalidOid if it is gone.
[[nodiscard]] Oid relation_of(Object rule_or_policy);

}  // namespace tarn::pg
