#include "metastore/file_columns.h"

#include "convert/row_encoder.h"
#include "pg/guard.h"
#include "pg/relation.h"

namespace tarn::metastore {
namespace {

bool is_timestamp(std::string_view name) {
  return name == "timestamp" || name.starts_with("timestamp_");
}

// Parquet has no seconds and few writers let the unit be chosen, so timestamps may differ in it.
bool fits_column(const outside::Field& field, const std::string& column_type, const Codec& codec) {
  if (codec.form == Codec::Form::Raw) return false;
  if (field.type.is(Kind::Decimal) && codec.type.is(Kind::NumericText)) return true;
  if (field.type != codec.type) return false;
  if (field.type.is_list &&
      (column_type == codec.type.catalog_name() ||
       (field.catalog_type == "list<timetz>" && codec.element.type == TIMETZOID))) {
    return true;
  }
  return field.catalog_type == column_type ||
         (is_timestamp(column_type) &&
          (field.catalog_type == "timestamp_ms" || column_type == "timestamp" ||
           column_type == "timestamp_ns"));
}

// Runs under pg::call.
void set_unchecked_type(TupleDesc descriptor, int number, const outside::Field& field) {
  const FormData_pg_attribute column = *TupleDescAttr(descriptor, number - 1);
  int32 typmod = column.atttypmod;
  Oid type = getBaseTypeAndTypmod(column.atttypid, &typmod);
  if (field.type.is_list) type = getBaseTypeAndTypmod(get_element_type(type), &typmod);
  if (type == BPCHAROID || type == JSONOID) type = TEXTOID;
  if (type != NUMERICOID && !(typmod == 3 && field.catalog_type == "timestamp_ms")) typmod = -1;
  TupleDescInitEntry(descriptor, static_cast<AttrNumber>(number), NameStr(column.attname),
                     field.type.is_list ? get_array_type(type) : type, typmod, 0);
}

}  // namespace

catalog::ColumnType column_type_for(const outside::Field& field) {
  catalog::ColumnType type = *catalog::find_column_type(field.catalog_type);
  if (field.type.kind == Kind::Json && field.source.reading != OutsideColumn::Reading::Cast)
    type.type = field.type.is_list ? JSONBARRAYOID : JSONBOID;
  return type;
}

std::string column_name_of(const outside::Field& field) {
  const char* name =
      pg::call(pg_any_to_server, field.name.c_str(), static_cast<int>(field.name.size()), PG_UTF8);
  return {name, static_cast<size_t>(
                    pg::call(pg_mbcliplen, name, static_cast<int>(strlen(name)), NAMEDATALEN - 1))};
}

TupleDesc match_columns(Relation relation, std::span<outside::Field> fields,
                        const std::string& file_name) {
  const auto fail = [&](std::string detail) {
    throw Error(
        sqlstate::kDatatypeMismatch,
        fmt("cannot add file \"{}\" to table \"{}\"", file_name, pg::relation_name(relation)),
        std::move(detail),
        "Add it to a table made from the file, and go on with INSERT ... SELECT.");
  };
  const Attributes columns = attributes_of(relation->rd_att);
  if (columns.size() != fields.size()) {
    fail(fmt("The file has {} columns and the table {}.", fields.size(), columns.size()));
  }
  const std::map<int, std::string> types = catalog::column_types(relation);
  TupleDesc unchecked = pg::call(CreateTupleDescCopy, relation->rd_att);
  for (size_t i = 0; outside::Field& field : fields) {
    const Attribute& column = columns[i++];
    const std::string& type = types.at(column.field.id);
    if (column_name_of(field) != column.field.name) {
      fail(fmt("Column {} is \"{}\" in the file but \"{}\" in the table.", i, field.name,
               column.field.name));
    }
    // Many writers mark every time of day as UTC, and old ones every timestamp.
    if ((field.catalog_type == "timetz" && type == "time") ||
        (field.source.reading == OutsideColumn::Reading::Utc && !field.type.is_list &&
         is_timestamp(type))) {
      field.source.reading = OutsideColumn::Reading::Cast;
      field.catalog_type = type;
      field.type = column.field.type;
    }
    if (!fits_column(field, type, column.codec)) {
      fail(fmt("Column \"{}\" is {} in the file but {} in the table.", column.field.name,
               field.catalog_type, type));
    }
    pg::call(set_unchecked_type, unchecked, column.field.id, field);
  }
  return unchecked;
}

}  // namespace tarn::metastore
