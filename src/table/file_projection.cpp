#include "table/file_projection.h"

namespace tarn {

namespace {

// The default that a column was added with, as a batch of one row.
std::shared_ptr<Batch> missing_row(TupleDesc descriptor, int number) {
  Attribute attribute = attribute_of(descriptor, number);
  attribute.index = 0;
  bool is_null = true;
  const Datum value = pg::call(getmissingattr, descriptor, number, &is_null);
  const RowEncoder encoder({attribute});
  std::shared_ptr<Batch> row = encoder.new_batch();
  encoder.append(*row, &value, &is_null);
  return row;
}

bool is_scalar(const Block& row) {
  const Type type = row.values[0].type();
  return !type.is_list && !type.is(Kind::Interval) && row.exact[0].is_null(0);
}

// A decimal whose column has become an unconstrained numeric is read as text.
ColumnStats as_numeric_text(ColumnStats stats, Type stored) {
  stats.min = stats.max = std::nullopt;
  stats.digits = {stored.precision - stored.scale, stored.scale, stored.scale};
  return stats;
}

}  // namespace

ColumnStats stats_in_file(const DataFile& file, TupleDesc descriptor, int number) {
  const FormData_pg_attribute* column = TupleDescAttr(descriptor, number - 1);
  if (const auto found = file.columns.find(number); found != file.columns.end()) {
    const FileColumn& stored = found->second;
    if (!stored.type.is(Kind::Decimal) ||
        Codec::of(column->atttypid, column->atttypmod).type.is(Kind::Decimal)) {
      return stored.stats;
    }
    return as_numeric_text(stored.stats, stored.type);
  }
  if (!column->atthasmissing) return {.rows = file.rows(), .nulls = file.rows()};
  const std::shared_ptr<Batch> row = missing_row(descriptor, number);
  ColumnStats stats = measure(*row, 0);
  stats.rows *= file.rows();
  stats.nulls *= file.rows();
  stats.has_irregular = !is_scalar(row->blocks()[0]);
  return stats;
}

std::optional<Scalar> missing_value(TupleDesc descriptor, int number) {
  if (!TupleDescAttr(descriptor, number - 1)->atthasmissing) return std::nullopt;
  const std::shared_ptr<Batch> row = missing_row(descriptor, number);
  const Block& block = row->blocks()[0];
  if (!is_scalar(block) || block.values[0].is_null(0)) return std::nullopt;
  return block.values[0].scalar(0);
}

FileProjection::FileProjection(const Attributes& wanted, const DataFile& file) {
  const auto select = [&](int id, Type type) {
    fields_.push_back(field_for_engine(id, type));
    return fields_.size() - 1;
  };
  for (const Attribute& attribute : wanted) {
    Source& source = sources_.emplace_back(attribute.index, attribute.codec);
    const int id = attribute.field.id;
    const auto stored = file.columns.find(id);
    if (stored == file.columns.end()) continue;
    source.values = select(id, attribute.field.type);
    if (!stored->second.stats.has_irregular) continue;
    source.exact = select(field_id(id, FieldSlot::Exact), {Kind::Blob});
  }
}

void FileProjection::decode(const engine::Chunk& chunk, size_t row, TupleDesc descriptor,
                            Datum* values, bool* nulls) const {
  pg::call([&] {
    for (const Source& source : sources_) {
      Datum& value = values[source.index];
      bool& is_null = nulls[source.index];
      if (!source.values) {
        value = getmissingattr(descriptor, source.index + 1, &is_null);
      } else if (source.exact && !chunk[*source.exact].is_null(row)) {
        is_null = false;
        value = source.codec.decode_exact(chunk[*source.exact].string(row));
      } else {
        is_null = chunk[*source.values].is_null(row);
        value = is_null ? 0 : source.codec.decode(chunk[*source.values], row);
      }
    }
  });
}

}  // namespace tarn
