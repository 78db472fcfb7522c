#include "metastore/file_load.h"

extern "C" {
#include <pgstat.h>
#include <utils/datum.h>
}

#include "convert/row_converter.h"
#include "engine/handle.h"
#include "metastore/file_columns.h"
#include "outside/survey.h"
#include "pg/scopes.h"
#include "storage/s3_store.h"
#include "storage/uri.h"
#include "table/file_check.h"
#include "table/overlays.h"
#include "table/table_scan.h"

namespace tarn::metastore {
namespace {

// Whether the table can keep any outside file as it is.
bool takes_whole_files(Relation relation, const RowLoader& loader) {
  // The engine would see the blanks that char(n) ignores.
  const auto is_padded = [](const Attribute& column) {
    return column.codec.form == Codec::Form::Padded;
  };
  return catalog::placement_of(relation->rd_id).partition_keys.empty() && !loader.changes_rows() &&
         GetDatabaseEncoding() == PG_UTF8 &&
         std::ranges::none_of(attributes_of(relation->rd_att), is_padded);
}

// The file's rows, with the table's columns in their unchecked types.
class Rows {
 public:
  Rows(Relation relation, TupleDesc unchecked, const DataFile& file, int64_t count)
      : relation_(relation), unchecked_(unchecked), file_(file) {
    file_.ids = RowIds({0, count});
    trust_file(file_);
    for (const Attribute& column : attributes_of(unchecked)) require_bounds_in_range(column);
  }

  // Whether every value is valid and needs no change. Only columns that leave doubt are read.
  [[nodiscard]] bool stand_as_they_are() const {
    Attributes doubtful = attributes_of(unchecked_);
    std::erase_if(doubtful, [&](const Attribute& column) { return !is_doubtful(column); });
    if (doubtful.empty()) return true;
    // The others read as NULL, and must not be cast.
    TupleDesc target = pg::call(CreateTupleDescCopy, unchecked_);
    for (const Attribute& column : doubtful) {
      pg::call(TupleDescCopyEntry, target, column.field.id, relation_->rd_att, column.field.id);
    }
    return visit(doubtful, target, [&](const TupleTableSlot* read, const TupleTableSlot* cast) {
      return std::ranges::all_of(doubtful, [&](const Attribute& column) {
        const int i = column.index;
        return read->tts_isnull[i] ||
               pg::call(datum_image_eq, read->tts_values[i], cast->tts_values[i],
                        column.codec.shape.by_value, column.codec.shape.length);
      });
    });
  }

  void insert(RowLoader& loader, pg::Progress& progress) const {
    std::ignore = visit(attributes_of(unchecked_), relation_->rd_att,
                        [&](const TupleTableSlot* /*read*/, const TupleTableSlot* cast) {
                          loader.insert(cast);
                          progress.advance();
                          return true;
                        });
  }

 private:
  using Visitor = std::function<bool(const TupleTableSlot* read, const TupleTableSlot* cast)>;

  // Decoding refuses a date or time that the server cannot hold.
  void require_bounds_in_range(const Attribute& column) const {
    const FileColumn& stored = file_.columns.at(column.field.id);
    if (stored.type != column.field.type) return;
    for (const auto& bound : {stored.stats.min, stored.stats.max}) {
      if (!bound || !std::holds_alternative<Int128>(*bound)) continue;
      Column value(stored.type);
      value.append_integer(std::get<Int128>(*bound));
      pg::call([&] { return column.codec.decode(value, 0); });
    }
  }

  [[nodiscard]] bool is_doubtful(const Attribute& column) const {
    const FormData_pg_attribute& read = *TupleDescAttr(unchecked_, column.index);
    const FormData_pg_attribute& kept = *TupleDescAttr(relation_->rd_att, column.index);
    return read.atttypid != kept.atttypid || read.atttypmod != kept.atttypmod ||
           column.field.type.is_list || column.field.type.is(Kind::Json);
  }

  // For as long as `visitor` returns true.
  [[nodiscard]] bool visit(Attributes wanted, TupleDesc target, const Visitor& visitor) const {
    RowConverter converter(unchecked_, target, true);
    const pg::VirtualSlot row(unchecked_);
    TableScan scan(relation_->rd_id, {{file_.ids, std::make_shared<const DataFile>(file_)}},
                   std::move(wanted));
    while (scan.advance(true)) {
      pg::check_for_interrupts();
      scan.read(row.get());
      if (!visitor(row.get(), converter.convert(row.get()))) return false;
    }
    return true;
  }

  Relation relation_;
  TupleDesc unchecked_;
  DataFile file_;
};

// Whether constraints, indexes or triggers must see each row. The constraint of a narrow type need
// not, since the file's column has that very type.
bool must_see_rows(Relation relation, const DataFile& file) {
  const TupleConstr* constraints = relation->rd_att->constr;
  const std::map<int, std::string> types = catalog::column_types(relation);
  const auto marks = std::ranges::count_if(
      catalog::type_marks(relation),
      [&](const catalog::TypeMark& mark) { return types.at(mark.column) == mark.type_name; });
  const auto has_forbidden_null = [&](const auto& column) {
    return column.second.stats.nulls > 0 &&
           TupleDescAttr(relation->rd_att, column.first - 1)->attnotnull;
  };
  return relation->rd_rel->relhasindex || relation->trigdesc != nullptr ||
         relation->rd_rel->relispartition ||
         (constraints != nullptr && constraints->num_check > marks) ||
         std::ranges::any_of(file.columns, has_forbidden_null);
}

void attach(Relation relation, const DataFile& file, int64_t rows, RowLoader& loader,
            pg::Progress& progress) {
  trust_file(file);
  const auto attached =
      overlays::of(relation).attach(relation, file, rows, pg::call(GetCurrentCommandId, true));
  pg::call(pgstat_count_heap_insert, relation, rows);
  if (!must_see_rows(relation, file)) {
    progress.advance(rows);
    return;
  }
  const pg::VirtualSlot row(relation->rd_att);
  for (TableScan scan(relation->rd_id, {{attached->ids, attached}}); scan.advance(true);
       progress.advance()) {
    scan.read(row.get());
    loader.admit(row.get());
  }
}

}  // namespace

void load_file(Relation relation, const SourceFile& source, RowLoader& loader,
               pg::Progress& progress) {
  const pg::ErrorContext context(fmt("loading file \"{}\"", source.name()));
  const bool may_keep = takes_whole_files(relation, loader);
  const new_files::Destination copy =
      may_keep ? new_files::reserve(relation->rd_id) : new_files::reserve_scratch();
  const storage::Digest digest = source.copy_to(copy.local_path);
  const outside::File outside = source.as_copied_to(copy.local_path);
  std::vector<outside::Field> fields = outside::read_schema(outside);
  TupleDesc unchecked = match_columns(relation, fields, source.name());
  const outside::Survey survey = outside::survey(outside, fields, digest.bytes);
  progress.expect(survey.rows);

  DataFile file{.path = copy.local_path,
                .bytes = digest.bytes,
                .crc32 = digest.crc32,
                .memory_bytes = survey.memory_bytes,
                .outside_schema = outside::summarize(fields)};
  for (size_t i = 0; const Attribute& column : attributes_of(unchecked))
    file.columns[column.field.id] = survey.columns[i++];
  const Rows rows(relation, unchecked, file, survey.rows);
  const bool is_too_large = storage::is_on_s3(copy.path) && digest.bytes > storage::kLargestUpload;
  if (survey.rows > 0 && may_keep && !survey.has_misleading_bounds && !is_too_large &&
      rows.stand_as_they_are()) {
    copy.seal(digest, pg::check_for_interrupts);
    file.path = copy.path;
    attach(relation, file, survey.rows, loader, progress);
    return;
  }
  if (survey.rows > 0) rows.insert(loader, progress);
  overlays::of(relation).spill();
  new_files::remove(copy.local_path);
}

}  // namespace tarn::metastore
