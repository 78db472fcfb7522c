#include "history/as_of.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <catalog/pg_operator.h>
#include <catalog/pg_policy.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_rewrite.h>
#include <rewrite/rewriteHandler.h>
#include <utils/guc_tables.h>
#include <utils/rls.h>
}

#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/settings.h"
#include "pg/system_catalogs.h"

namespace tarn::history {
namespace {

void require_rights_of_chooser(Relation table) {
  if (GetUserId() == GetOuterUserId()) return;
  const config_generic& setting = *pg::call(get_config_handle, "tarn.as_of");
  const Oid chooser = setting.source == PGC_S_SESSION ? setting.srole : GetSessionUserId();
  if (pg::call(has_privs_of_role, chooser, GetUserId())) return;
  throw Error(sqlstate::kInsufficientPrivilege,
              fmt("permission denied to read \"{}\" as another role while tarn.as_of is set",
                  pg::relation_name(table)),
              {}, "RESET tarn.as_of, or give the function a SET tarn.as_of of its own.");
}

bool is_in_use(Oid relation) {
  return pg::call(CheckRelationOidLockedByMe, relation, AccessShareLock, true);
}

bool reads_several_tables(Relation view) {
  int tables = 0;
  return pg::any_node(pg::call(get_view_query, view), [&](Node* node, int /*depth*/) {
    const auto* entry = pg::as<RangeTblEntry>(node);
    return IsA(node, RangeTblEntry) &&
           (entry->rtekind == RTE_RELATION || entry->rtekind == RTE_FUNCTION) && ++tables > 1;
  });
}

// Follows pg_depend from a table to the policies and barriers that this transaction uses.
class GuardSearch {
 public:
  explicit GuardSearch(Relation table) : table_(table) {}

  void from_table(Oid table) {
    from({RelationRelationId, table}, false);
    pg::scan_catalog(InheritsRelationId, InheritsRelidSeqnoIndexId,
                     {{Anum_pg_inherits_inhrelid, table}}, [&](HeapTuple tuple, TupleDesc) {
                       from_table(static_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhparent);
                     });
  }

 private:
  // `is_mixed` once the table's rows can decide on those of another. Until then a barrier only
  // shows the table's own past, as the table's own policies do.
  void from(pg::Object read, bool is_mixed) {
    pg::check_stack();
    if (!seen_.emplace(read, is_mixed).second) return;
    for (const pg::Object reader : pg::dependents_of(read)) {
      if (reader.catalog == ProcedureRelationId || reader.catalog == OperatorRelationId)
        from(reader, true);
      if (reader.catalog != PolicyRelationId && reader.catalog != RewriteRelationId) continue;
      const Oid relation = pg::relation_of(reader);
      if (read == pg::Object{RelationRelationId, relation} || !is_in_use(relation)) continue;
      if (reader.catalog == RewriteRelationId) {
        from_rule_of(pg::OpenRelation(relation, NoLock).get(), is_mixed);
      } else if (pg::call(check_enable_rls, relation, InvalidOid, true) == RLS_ENABLED) {
        refuse("A policy of", relation);
      }
    }
  }

  void from_rule_of(Relation view, bool is_mixed) {
    if (view->rd_rel->relkind != RELKIND_VIEW) return;
    is_mixed = is_mixed || reads_several_tables(view);
    if (is_mixed && RelationIsSecurityView(view) &&
        !pg::call(has_privs_of_role, GetUserId(), view->rd_rel->relowner)) {
      refuse("The security barrier", view->rd_id);
    }
    from({RelationRelationId, view->rd_id}, is_mixed);
  }

  [[noreturn]] void refuse(const char* guard, Oid relation) const {
    throw Error(
        sqlstate::kInsufficientPrivilege,
        fmt("permission denied to read \"{}\" while tarn.as_of is set", pg::relation_name(table_)),
        fmt("{} {}, which this transaction uses, must see it as it is now.", guard,
            pg::qualified_name(relation)),
        "RESET tarn.as_of, and read the past with metastore.table_at().");
  }

  Relation table_;
  std::set<std::pair<pg::Object, bool>> seen_;
};

}  // namespace

std::optional<Moment> as_of_for(Relation table) {
  if (!settings::as_of()) return std::nullopt;
  require_rights_of_chooser(table);
  if (!pg::call(superuser)) GuardSearch(table).from_table(table->rd_id);
  return settings::as_of();
}

}  // namespace tarn::history
