#include "convert/row_encoder.h"

namespace tarn {

Attribute attribute_of(TupleDesc descriptor, int number) {
  const FormData_pg_attribute* form = TupleDescAttr(descriptor, number - 1);
  const Codec codec = Codec::of(form->atttypid, form->atttypmod);
  return {number - 1, {number, NameStr(form->attname), codec.type}, codec};
}

Attributes attributes_of(TupleDesc descriptor) {
  Attributes attributes;
  for (int number = 1; number <= descriptor->natts; ++number) {
    if (TupleDescAttr(descriptor, number - 1)->attisdropped) continue;
    attributes.push_back(attribute_of(descriptor, number));
  }
  return attributes;
}

std::shared_ptr<Batch> RowEncoder::new_batch() const {
  return std::make_shared<Batch>(attributes_ | std::views::transform(&Attribute::field) |
                                 std::ranges::to<std::vector>());
}

void RowEncoder::read(const Batch& batch, size_t row, Datum* values, bool* nulls) const {
  auto block = batch.blocks().begin();
  for (; row >= block->rows; ++block) row -= block->rows;
  const auto in_scratch = scratch_.reuse();
  pg::call([&] {
    for (size_t i = 0; const Attribute& attribute : attributes_) {
      const Column& regular = block->values[i];
      const Column& exact = block->exact[i++];
      nulls[attribute.index] = regular.is_null(row) && exact.is_null(row);
      if (nulls[attribute.index]) continue;
      values[attribute.index] = exact.is_null(row)
                                    ? attribute.codec.decode(regular, row)
                                    : attribute.codec.decode_exact(exact.string(row));
    }
  });
}

void RowEncoder::append(Batch& batch, const Datum* values, const bool* nulls) const {
  const auto in_scratch = scratch_.reuse();
  batch.append_row([&](Block& block) {
    size_t bytes = 1;
    for (size_t i = 0; i < attributes_.size(); ++i) {
      const Attribute& attribute = attributes_[i];
      if (nulls[attribute.index]) {
        block.values[i].append_null();
      } else if (attribute.codec.form == Codec::Form::Same && !attribute.codec.type.is_list) {
        // Most columns are such, and the general way costs several times as much.
        block.values[i].append_integer(values[attribute.index]);
        bytes += attribute.codec.shape.length + 1;
      } else {
        bytes += attribute.codec.encode(values[attribute.index], block.values[i], block.exact[i]);
      }
    }
    return bytes;
  });
}

}  // namespace tarn
