// The functions for columns.
#include "convert/codec.h"
#include "convert/numeric.h"
#include "metastore/ddl.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "metastore/node_tables.h"

#include "table/contents.h"

namespace tarn::metastore {
namespace {

// The table and column that a call names.
struct Target {
  explicit Target(const Call& call) {
    call.begin_admin_change();
    table = find_lake_table(call.text(0));
    column = parse_identifier(call.text(1));
    lock_lake_table(table, AccessExclusiveLock);
    log_call(call, table);
  }

  [[nodiscard]] int number() const {
    const int found = pg::call(get_attnum, table, column.c_str());
    if (found > 0) return found;
    throw Error(sqlstate::kUndefinedColumn,
                fmt("column \"{}\" of table {} does not exist", column, pg::qualified_name(table)));
  }

  void alter(const std::string& command) const {
    execute_as(pg::relation_owner(table),
               fmt("ALTER TABLE {} {}", pg::qualified_name(table), command));
  }

  // The rows that are there fit, so they need not be read.
  void mark(const catalog::ColumnType& type) const {
    if (type.is_marked) alter(fmt("ADD {} NOT VALID", mark_sql(column, type)));
  }

  Oid table;
  std::string column;
};

catalog::ColumnType parse_type(const std::string& text) {
  if (const auto type = catalog::find_column_type(ascii_lower(text))) return *type;
  throw Error(sqlstate::kUndefinedObject, fmt("type \"{}\" does not exist in the metastore", text),
              {},
              "Use a name such as int32, float64, decimal(10,2) or varchar, or ALTER TABLE for any "
              "type of PostgreSQL.");
}

void add_column(const Call& call) {
  const Target target(call);
  const catalog::ColumnType type = parse_type(call.text(2));
  target.alter(fmt("ADD {} {}", pg::identifier(target.column), type_sql(type)));
  target.mark(type);
}

void rename_column(const Call& call) {
  const Target target(call);
  const std::string new_name = parse_identifier(call.text(2));
  target.alter(fmt("RENAME {} TO {}", pg::identifier(target.column), pg::identifier(new_name)));
}

void change_column_type(const Call& call) {
  const Target target(call);
  const int number = target.number();
  const catalog::ColumnType type = parse_type(call.text(2));
  std::optional<pg::OpenRelation> relation(std::in_place, target.table, NoLock);
  const std::string present = catalog::column_types(relation->get()).at(number);
  const std::vector<catalog::TypeMark> marks = catalog::type_marks(relation->get());
  const bool widens = catalog::widens_to(present, type.name);
  if (present == type.name)
    fail_argument(fmt("column \"{}\" is {} already", target.column, present));
  if (!widens && !list_pieces(relation->get(), nullptr).empty()) {
    throw Error(sqlstate::kDatatypeMismatch,
                fmt("cannot change column \"{}\" from {} to {}", target.column, present, type.name),
                "A table with rows only allows a wider type of the same kind.",
                "ALTER TABLE ... TYPE rewrites the table.");
  }
  relation.reset();
  for (const catalog::TypeMark& mark : marks) {
    if (mark.column == number) target.alter("DROP CONSTRAINT " + pg::identifier(mark.constraint));
  }
  target.alter(
      fmt("ALTER {0} TYPE {1}{2}", pg::identifier(target.column), type_sql(type),
          widens ? "" : fmt(" USING NULL, ALTER {} DROP DEFAULT", pg::identifier(target.column))));
  target.mark(type);
}

void delete_column(const Call& call) {
  const Target target(call);
  std::ignore = target.number();
  target.alter("DROP " + pg::identifier(target.column));
}

std::optional<Int128> integer_of(Datum value, Oid type) {
  if (type != NUMERICOID)
    return DatumGetInt64(value);  // the Datum of an integer is the same at every width
  return numeric_to_decimal(payload_of(value)).and_then([](Decimal number) {
    return rescale(number, 0);
  });
}

Datum fits(const Call& call) {
  const auto type = catalog::find_column_type(call.text(1));
  if (!type || !type->range || type->type != call.type(0)) return BoolGetDatum(true);
  const auto value = integer_of(call.datum(0), type->type);
  if (value && *value >= type->range->first && *value <= type->range->second)
    return BoolGetDatum(true);
  throw Error(sqlstate::kNumericValueOutOfRange, fmt("value out of range for type {}", type->name));
}

}  // namespace

TARN_CATALOG_FUNCTION(add_column, alter_from_node)
TARN_CATALOG_FUNCTION(rename_column, alter_from_node)
TARN_CATALOG_FUNCTION(change_column_type, alter_from_node)
TARN_CATALOG_FUNCTION(delete_column, alter_from_node)
TARN_SQL_FUNCTION(fits)

}  // namespace tarn::metastore
