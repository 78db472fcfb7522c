#include "publishing/columns.h"

extern "C" {
#include <catalog/pg_enum.h>
#include <utils/catcache.h>
#include <utils/typcache.h>
}

#include "convert/encoding.h"
#include "iceberg/readable.h"
#include "publishing/far_instants.h"

namespace tarn::publishing {
namespace {

// Most readers ignore case.
std::string free_name(std::string name, const std::set<std::string>& lower_names) {
  while (lower_names.contains(ascii_lower(name))) name += '_';
  return name;
}

// What ALTER TYPE can change of the text of stored values. Runs under pg::call.
void describe_text_form(StringInfo out, Oid type) {
  check_stack_depth();
  type = getBaseType(type);
  appendStringInfo(out, "(%u", type);
  if (const Oid element = get_element_type(type)) describe_text_form(out, element);
  if (const Oid range = get_multirange_range(type)) describe_text_form(out, range);
  if (const Oid bound = get_range_subtype(type)) describe_text_form(out, bound);
  if (type_is_rowtype(type)) {
    TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);
    for (int i = 0; i < row->natts; ++i) {
      const FormData_pg_attribute* member = TupleDescAttr(row, i);
      if (member->attisdropped) continue;
      appendStringInfo(out, " %d", member->attnum);
      describe_text_form(out, member->atttypid);
    }
  }
  if (type_is_enum(type)) {
    CatCList* labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
    for (int i = 0; i < labels->n_members; ++i) {
      const auto* label = static_cast<Form_pg_enum>(GETSTRUCT(&labels->members[i]->tuple));
      appendStringInfo(out, " %u=%s", label->oid, NameStr(label->enumlabel));
    }
    ReleaseSysCacheList(labels);
  }
  appendStringInfoChar(out, ')');
}

std::string shape_of(const PublishedColumn& column) {
  if (!column.is_printed()) return column.field.type.catalog_name();
  return pg::call([&] {
    StringInfo text = makeStringInfo();
    describe_text_form(text, column.codec.shape.type);
    return text->data;
  });
}

// Irregular text is in its own field too, if all its characters have a Unicode form.
bool has_irregular_values_in_place(Type type) {
  return (type.is(Kind::Text) || type.is(Kind::Json)) &&
         (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_LATIN1);
}

bool is_unreadable(const FileColumn& column) {
  return may_have_far_instants(column) ||
         (column.stats.has_irregular && !has_irregular_values_in_place(column.type));
}

}  // namespace

Columns::Columns(Relation published) {
  for (const Attribute& attribute : attributes_of(published->rd_att)) {
    if (TupleDescAttr(published->rd_att, attribute.index)->attgenerated ==
        ATTRIBUTE_GENERATED_VIRTUAL) {
      continue;
    }
    PublishedColumn column{attribute.field, attribute.field.name, attribute.codec};
    Field& field = column.field;
    field.name = free_name(to_utf8(field.name).value_or(fmt("column{}", field.id)), lower_names_);
    lower_names_.insert(ascii_lower(field.name));
    if (column.is_printed()) field.type = {Kind::Text};
    shape_ += fmt("{} {},", field.id, shape_of(column));
    fields_.push_back(field);
    columns_.push_back(std::move(column));
  }
}

Field Columns::text_field(const PublishedColumn& column) const {
  return {iceberg::text_field_id(column.field.id),
          free_name(column.field.name + "__text", lower_names_),
          {Kind::Text}};
}

iceberg::Schema Columns::schema(int64_t id, const std::set<int>& text_fields) const {
  iceberg::Schema schema{id, fields_};
  for (const PublishedColumn& column : columns_) {
    if (text_fields.contains(column.field.id)) schema.columns.push_back(text_field(column));
  }
  return schema;
}

Layout::Layout(const Columns& columns, Relation part) : columns_(&columns) {
  for (const PublishedColumn& column : columns.all()) {
    const int number = pg::call(get_attnum, part->rd_id, column.attribute_name.c_str());
    numbers_.push_back(number);
    if (TupleDescAttr(part->rd_att, number - 1)->atthasmissing) with_default_.insert(number);
    // A partition numbers its columns itself, and its files have those numbers for ids.
    needs_copies_ |= column.is_printed() || number != column.field.id;
  }
}

bool Layout::is_outdated(const DataFile& file) const {
  for (const auto& [column, number] : std::views::zip(columns_->all(), numbers_)) {
    const auto stored = file.columns.find(number);
    if (stored == file.columns.end() ? with_default_.contains(number)
                                     : !iceberg::reads_as(stored->second.type, column.codec.type)) {
      return true;
    }
  }
  return false;
}

bool Layout::is_widened(const DataFile& file) const {
  for (const auto& [column, number] : std::views::zip(columns_->all(), numbers_)) {
    const auto stored = file.columns.find(number);
    if (stored != file.columns.end() && stored->second.type != column.codec.type) return true;
  }
  return false;
}

bool Layout::needs_copy(const DataFile& file) const {
  return needs_copies_ || std::ranges::any_of(numbers_, [&](int number) {
           const auto stored = file.columns.find(number);
           return stored != file.columns.end() && is_unreadable(stored->second);
         });
}

}  // namespace tarn::publishing
