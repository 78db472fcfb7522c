#include "access/publications.h"

extern "C" {
#include <catalog/partition.h>
#include <catalog/pg_publication.h>
}

#include "pg/nodes.h"
#include "pg/relation.h"

namespace tarn::access {
namespace {

void warn_of(Oid table, Oid publication) {
  pg::call([&] {
    ereport(WARNING,
            errmsg("publication \"%s\" will not carry changes to lake table \"%s\"",
                   get_publication_name(publication, false), get_rel_name(table)),
            errhint("Publish heap tables by name instead."));
  });
}

}  // namespace

void check_publication_statement(Node* statement) {
  const char* name = nullptr;
  if (IsA(statement, CreatePublicationStmt))
    name = pg::as<CreatePublicationStmt>(statement)->pubname;
  if (IsA(statement, AlterPublicationStmt)) name = pg::as<AlterPublicationStmt>(statement)->pubname;
  if (name == nullptr) return;
  pg::call(CommandCounterIncrement);
  const Publication* publication = pg::call(GetPublicationByName, name, false);
  const List* named = pg::call(GetPublicationRelations, publication->oid, PUBLICATION_PART_LEAF);
  if (std::ranges::any_of(pg::oids(named), pg::is_lake_table)) pg::refuse("publications");
  const List* swept = pg::call([&] {
    return publication->alltables
               ? GetAllTablesPublicationRelations(false)
               : GetAllSchemaPublicationRelations(publication->oid, PUBLICATION_PART_LEAF);
  });
  for (const Oid table : pg::oids(swept)) {
    if (pg::is_lake_table(table)) warn_of(table, publication->oid);
  }
}

void check_not_published(Oid table) {
  const pg::OpenRelation relation(table, NoLock);
  if (!pg::call(is_publishable_relation, relation.get())) return;
  const List* lineage = pg::call([&] {
    return lcons_oid(table,
                     relation->rd_rel->relispartition ? get_partition_ancestors(table) : NIL);
  });
  List* sweeping = pg::call(GetAllTablesPublications);
  for (const Oid member : pg::oids(lineage)) {
    if (pg::call(GetRelationPublications, member) != NIL) pg::refuse("publications");
    sweeping = pg::call([&] {
      return list_concat_unique_oid(sweeping, GetSchemaPublications(get_rel_namespace(member)));
    });
  }
  for (const Oid publication : pg::oids(sweeping)) warn_of(table, publication);
}

}  // namespace tarn::access
