// Publishing tables as Iceberg.
#include "catalog/iceberg.h"

#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "openmetadata/ddl_notes.h"
#include "publishing/columns.h"
#include "publishing/publication.h"
#include "publishing/renewal.h"

extern "C" {
#include <catalog/pg_class.h>
}

namespace tarn::metastore {
namespace {

Oid lock_owned_table(const Call& call) {
  call.require_writable();
  const Oid table = find_any_table(call);
  require_owner(table);
  if (pg::call(get_rel_persistence, table) == RELPERSISTENCE_TEMP) {
    throw Error(sqlstate::kWrongObjectType,
                fmt("temporary table \"{}\" cannot be published", pg::call(get_rel_name, table)));
  }
  pg::call(LockRelationOid, table, AccessShareLock);
  if (pg::call(get_rel_relkind, table) != RELKIND_PARTITIONED_TABLE)
    lock_lake_table(table, AccessShareLock);
  return table;
}

void warn_of_missing_rows(Relation table) {
  const auto is_left_out = [](Oid member) { return !catalog::can_be_published(member); };
  const auto count = std::ranges::count_if(publishing::family_of(table->rd_id), is_left_out);
  if (count == 0) return;
  pg::call([&] {
    ereport(WARNING,
            errmsg("Iceberg readers see only the partitions of \"%s\" that are lake tables",
                   RelationGetRelationName(table)),
            errdetail("Partitions left out: %ld.", count),
            errhint("For all rows of a chronotable, publish the mirror that lakets.enable_sync() "
                    "keeps."));
  });
}

void tell_of_columns(Relation table) {
  const publishing::Columns columns(table);
  std::vector<std::string> printed;
  for (const publishing::PublishedColumn& column : columns.all()) {
    if (column.is_printed()) printed.push_back(enclose(column.attribute_name, '"'));
  }
  if (!printed.empty()) {
    notice(NOTICE, fmt("Iceberg readers get copies of the files of \"{}\", with {} as text",
                       pg::relation_name(table), join(printed, ", ")));
  }
  if (columns.all().size() < attributes_of(table->rd_att).size()) {
    notice(NOTICE, fmt("Iceberg readers do not see the virtual generated columns of \"{}\"",
                       pg::relation_name(table)));
  }
}

void tell_of_limits(Relation table) {
  const std::string name = pg::relation_name(table);
  if (table->rd_rel->relrowsecurity) {
    notice(WARNING, fmt("row-level security of \"{}\" does not reach Iceberg readers, who see "
                        "every row",
                        name));
  }
  const std::string with_schema =
      fmt("{}.{}", pg::call(get_namespace_name, RelationGetNamespace(table)), name);
  if (ascii_lower(with_schema) != with_schema) {
    notice(WARNING, fmt("Trino cannot find \"{}\", since its name has capitals", with_schema));
  }
  warn_of_missing_rows(table);
  tell_of_columns(table);
}

void record_change(const Call& call, Oid table) {
  openmetadata::note_touch(RelationRelationId, table);  // its entity's type changes
  txn::defer([name = call.name(), table = pg::qualified_name(table)](catalog::SnapshotRun& run) {
    run.log(name, {{"table_name", table}});
  });
}

void publish_iceberg(const Call& call) {
  const pg::OpenRelation table(lock_owned_table(call), NoLock);
  const bool was_published = catalog::find_publication(table->rd_id).has_value();
  tell_of_limits(table.get());
  publishing::publish(table.get());
  if (!was_published) record_change(call, table->rd_id);
}

void unpublish_iceberg(const Call& call) {
  const pg::OpenRelation table(lock_owned_table(call), NoLock);
  if (publishing::unpublish(table.get())) {
    record_change(call, table->rd_id);
  } else {
    notice(NOTICE, fmt("table \"{}\" is not published, skipping", pg::relation_name(table.get())));
  }
}

Datum is_published(const Call& call) {
  const Oid table = DatumGetObjectId(call.datum(0));
  return BoolGetDatum(catalog::can_be_published(table) && catalog::find_publication(table));
}

}  // namespace

TARN_CATALOG_FUNCTION(publish_iceberg, forward_change)
TARN_CATALOG_FUNCTION(unpublish_iceberg, forward_change)
TARN_SQL_FUNCTION(is_published)

}  // namespace tarn::metastore
