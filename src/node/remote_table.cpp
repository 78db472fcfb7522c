#include "node/remote_table.h"

extern "C" {
#include <commands/defrem.h>
}

#include "catalog/labels.h"
#include "node/session.h"
#include "pg/scopes.h"
#include "pg/system_catalogs.h"

namespace tarn::node {
namespace {

constexpr const char* kRefreshHint = "Call metastore.create_view() again, with replace => true.";

// As in a view, columns that the table has gained do no harm.
void require_same_columns(Relation relation, const ColumnDescriptions& remote) {
  for (size_t i = 0; const ColumnDescription& column : describe_columns(relation)) {
    const size_t place = i++;
    if (column.is_dropped() || (place < remote.size() && column == remote[place])) continue;
    throw Error(sqlstate::kWrongState,
                fmt("column \"{}\" of \"{}\" is no longer as on the catalog server", column.name,
                    pg::relation_name(relation)),
                {}, kRefreshHint);
  }
}

std::shared_ptr<const Listing> listing_of(Relation relation, std::optional<Moment> moment) {
  const std::string id = linked_id(relation->rd_id);
  auto listing = Session::for_reading().list(id, moment);
  require_same_columns(relation, listing->columns);
  return listing;
}

}  // namespace

bool is_remote(Oid locked_relation) {
  return pg::is_lake_table(locked_relation) &&
         is_remote(pg::OpenRelation(locked_relation, NoLock).get());
}

std::string linked_id(Oid remote_table) {
  pg::call(LockRelationOid, remote_table, AccessShareLock);
  if (!is_remote(remote_table)) {
    throw Error(sqlstate::kWrongObjectType,
                fmt("{} is not a table of the catalog server", pg::qualified_name(remote_table)));
  }
  std::string id = catalog::placement_of(remote_table).remote_id;
  if (!id.empty()) return id;
  throw Error(sqlstate::kWrongState,
              fmt("{} stands for no table of the catalog server", pg::qualified_name(remote_table)),
              {}, kRefreshHint);
}

std::vector<Oid> remote_tables_of(const std::string& table_id) {
  std::vector<Oid> tables =  // in the order of locking
      pg::relations_where(Anum_pg_class_relam, pg::call(get_am_oid, kRemoteMethod, false));
  std::erase_if(tables,
                [&](Oid table) { return catalog::placement_of(table).remote_id != table_id; });
  return tables;
}

Contents contents_of(Relation remote_table, std::optional<Moment> moment) {
  return listing_of(remote_table, moment)->contents;
}

int64_t prepare_planning(Relation remote_table) {
  const auto listing = listing_of(remote_table, {});
  offer_to_planner(remote_table->rd_id,
                   std::shared_ptr<const ColumnEstimates>(listing, &listing->estimates));
  return listing->rows;
}

Contents contents_for_worker(Relation remote_table) {
  const pg::AsRole as_owner(remote_table->rd_rel->relowner);
  const pg::Assignment unattended(is_unattended, true);
  return contents_of(remote_table);
}

void refuse(std::string_view what) {
  throw Error(sqlstate::kFeatureNotSupported, fmt("a compute node does not support {}", what), {},
              "It reads the catalog server's tables, and loads them by metastore.add_files() and "
              "metastore.copy_table(). Do anything else there.");
}

}  // namespace tarn::node
