#include "access/type_change.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <commands/tablecmds.h>
#include <parser/parse_coerce.h>
#include <parser/parse_type.h>
}

#include "convert/codec.h"
#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/system_catalogs.h"

namespace tarn::access {
namespace {

struct TypeChange {
  ColumnDef* definition;
  const FormData_pg_attribute* column;
  Oid type;
  int32 typmod;
};

auto commands_of(const AlterTableStmt* statement) {
  return pg::items<AlterTableCmd>(statement->cmds);
}
bool is_type_change(const AlterTableCmd* command) { return command->subtype == AT_AlterColumnType; }

// Nothing for a command that PostgreSQL is going to reject.
std::optional<TypeChange> examine(Relation table, const AlterTableCmd& command) {
  const AttrNumber number = pg::call(get_attnum, table->rd_id, command.name);
  if (number <= 0) return std::nullopt;
  TypeChange change{pg::as<ColumnDef>(command.def), TupleDescAttr(table->rd_att, number - 1)};
  pg::call(typenameTypeIdAndMod, nullptr, change.definition->typeName, &change.type,
           &change.typmod);
  return change;
}

// Whether stored values stay right when PostgreSQL finds that it need not rewrite.
bool stays_readable(const TypeChange& change) {
  Codec before = Codec::of(change.column->atttypid, change.column->atttypmod);
  const Codec after = Codec::of(change.type, change.typmod);
  if (before.shape.type == NUMERICOID && after.shape.type == NUMERICOID) {
    return before.type == after.type || before.type.is(Kind::Decimal);
  }
  if (!before.type.is_list) before.shape.type = after.shape.type;
  return before == after;
}

// PostgreSQL keeps an index whose key columns are unchanged, whatever became of the others.
bool is_included_in_an_index(Oid table, const char* column) {
  const AttrNumber number = pg::call(get_attnum, table, column);
  const List* indexes = pg::call(RelationGetIndexList, pg::OpenRelation(table, NoLock).get());
  return std::ranges::any_of(pg::oids(indexes), [&](Oid oid) {
    const pg::OpenRelation index(oid, AccessShareLock);
    const FormData_pg_index& form = *index->rd_index;
    const std::span columns(form.indkey.values, form.indnatts);
    return std::ranges::contains(columns.subspan(form.indnkeyatts), number);
  });
}

// Whether old files and batches can be read as the new type, although PostgreSQL would rewrite.
bool is_widening(const TypeChange& change, const std::vector<Oid>& tables) {
  const Oid from = change.column->atttypid;
  if (change.definition->raw_default != nullptr || change.column->attgenerated != '\0')
    return false;
  const auto is_included = [&](Oid table) {
    return is_included_in_an_index(table, NameStr(change.column->attname));
  };
  if (std::ranges::any_of(tables, is_included)) return false;
  if (from == INT2OID && change.type == INT4OID) return true;
  if ((from == INT2OID || from == INT4OID) && change.type == INT8OID) return true;
  // PostgreSQL would keep the bits of a default that the column was added with.
  const auto has_missing_value = [&](Oid table) {
    const AttrNumber number = pg::call(get_attnum, table, NameStr(change.column->attname));
    return TupleDescAttr(pg::OpenRelation(table, NoLock)->rd_att, number - 1)->atthasmissing;
  };
  const bool is_to_uint64 =
      (from == INT2OID || from == INT4OID || from == INT8OID) && change.type == NUMERICOID &&
      Codec::of(change.type, change.typmod).type == Type{Kind::Decimal, 20, 0};
  return (is_to_uint64 || (from == FLOAT4OID && change.type == FLOAT8OID)) &&
         std::ranges::none_of(tables, has_missing_value);
}

// PostgreSQL takes a relabelled column for one that needs no conversion.
void prevent_rewrite(const TypeChange& change) {
  change.definition->cooked_default = pg::call([&] {
    Var* old = makeVar(1, change.column->attnum, change.column->atttypid, -1, InvalidOid, 0);
    return pg::as<Node>(
        makeRelabelType(&old->xpr, change.type, change.typmod, InvalidOid, COERCE_IMPLICIT_CAST));
  });
}

// COALESCE of one argument changes no value, but is more than a relabelling.
void force_rewrite(const TypeChange& change) {
  Node*& conversion = change.definition->raw_default;
  if (conversion != nullptr && IsA(conversion, A_Const)) return;
  if (change.column->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL) return;
  if (change.column->attgenerated != '\0') pg::refuse("this change of a generated column's type");
  conversion = pg::call([&] {
    ColumnRef* column = makeNode(ColumnRef);
    column->fields = list_make1(makeString(pstrdup(NameStr(change.column->attname))));
    column->location = -1;
    CoalesceExpr* same = makeNode(CoalesceExpr);
    same->args = list_make1(conversion != nullptr ? conversion : pg::as<Node>(column));
    same->location = -1;
    return pg::as<Node>(same);
  });
}

bool would_be_relabelled(const TypeChange& change) {
  const Oid from = pg::call(getBaseType, change.column->atttypid);
  const Oid to = pg::call(getBaseType, change.type);
  const auto is_timestamp = [](Oid type) { return type == TIMESTAMPOID || type == TIMESTAMPTZOID; };
  return change.definition->raw_default != nullptr || (is_timestamp(from) && is_timestamp(to)) ||
         pg::call(IsBinaryCoercible, from, to);
}

// Among the tables that were created OF a composite type, and their descendants.
bool has_lake_table_of(Oid type) {
  return std::ranges::any_of(pg::relations_where(Anum_pg_class_reloftype, type), [](Oid table) {
    const List* family = pg::call(find_all_inheritors, table, AccessExclusiveLock, nullptr);
    return std::ranges::any_of(pg::oids(family), pg::is_lake_table);
  });
}

// ALTER TYPE … CASCADE takes no USING expression with which to force a rewrite.
void check_typed_tables(Relation type, const AlterTableStmt* statement) {
  if (!has_lake_table_of(type->rd_rel->reltype)) return;
  for (const AlterTableCmd* command : commands_of(statement)) {
    const auto change = is_type_change(command) ? examine(type, *command) : std::nullopt;
    if (change && !stays_readable(*change) && would_be_relabelled(*change)) {
      pg::refuse("this change of a typed table's column");
    }
  }
}

}  // namespace

bool changes_a_type(const Node* statement) {
  return IsA(statement, AlterTableStmt) &&
         std::ranges::any_of(commands_of(pg::as<AlterTableStmt>(statement)), is_type_change);
}

void plan_type_changes(AlterTableStmt* statement) {
  const Oid root = pg::call(AlterTableLookupRelation, statement, AccessExclusiveLock);
  if (root == InvalidOid) return;
  if (pg::call(get_rel_relkind, root) == RELKIND_COMPOSITE_TYPE) {
    check_typed_tables(pg::OpenRelation(root, NoLock).get(), statement);
    return;
  }
  const std::vector<Oid> tables{
      std::from_range, pg::oids(pg::call(find_all_inheritors, root, AccessExclusiveLock, nullptr))};
  if (std::ranges::none_of(tables, pg::is_lake_table)) return;

  const pg::OpenRelation table(root, NoLock);
  // Another command could rewrite after all, and a heap table must.
  bool can_keep_rows = std::ranges::all_of(tables, [](Oid each) {
    return pg::is_lake_table(each) || pg::call(get_rel_relkind, each) == RELKIND_PARTITIONED_TABLE;
  });
  std::vector<TypeChange> widenings;
  for (const AlterTableCmd* command : commands_of(statement)) {
    const auto change = is_type_change(command) ? examine(table.get(), *command) : std::nullopt;
    if (change && is_widening(*change, tables)) {
      widenings.push_back(*change);
    } else if (!change || !stays_readable(*change)) {
      can_keep_rows = false;
      if (change && would_be_relabelled(*change)) force_rewrite(*change);
    }
  }
  // Should PostgreSQL rewrite for one of the other columns, it copies a relabelled one bit for bit.
  // That suits only integers.
  const bool are_all_widenings = std::ssize(widenings) == list_length(statement->cmds);
  for (const TypeChange& change : widenings) {
    if (can_keep_rows && (are_all_widenings || change.type == INT4OID || change.type == INT8OID))
      prevent_rewrite(change);
  }
}

}  // namespace tarn::access
