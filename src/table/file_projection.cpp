#include "table/file_projection.h"

namespace tarn {

ColumnStats stats_in_file(const DataFile& file, TupleDesc descriptor, int number) {
  if (const auto found = file.columns.find(number); found != file.columns.end()) {
    return found->second.stats;
  }
  if (TupleDescAttr(descriptor, number - 1)->atthasmissing) {
    return {.rows = file.rows(), .has_irregular = true};
  }
  return {.rows = file.rows(), .nulls = file.rows()};
}

FileProjection::FileProjection(TupleDesc descriptor, const Attributes& wanted, const DataFile& file)
    : descriptor_(descriptor) {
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

void FileProjection::decode(const engine::Chunk& chunk, size_t row, Datum* values,
                            bool* nulls) const {
  pg::call([&] {
    for (const Source& source : sources_) {
      Datum& value = values[source.index];
      bool& is_null = nulls[source.index];
      if (!source.values) {
        value = getmissingattr(descriptor_, source.index + 1, &is_null);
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
