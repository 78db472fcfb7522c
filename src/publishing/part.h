// Brings the published files of one lake table up to the active snapshot.
#pragma once

#include "iceberg/name_mapping.h"
#include "publishing/columns.h"
#include "publishing/folder.h"
#include "table/view.h"

namespace tarn::publishing {

// The version that is being made.
struct Draft {
  catalog::Publication publication;  // with the new version and snapshot
  iceberg::NameMapping name_mapping;
  Folder folder;
  bool yields;                   // see maintenance::Policy
  std::vector<txn::Step> steps;  // for the commit
};

// A lake table that has been written to. It is locked.
struct Source {
  Relation relation;
  View view;
  Layout layout;
};

// `part` is as the last version left it, or new. False if readers would see no change.
bool renew_part(Draft& draft, const Source& source, catalog::Part part);

}  // namespace tarn::publishing
