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

void RowEncoder::append(Batch& batch, const Datum* values, const bool* nulls) const {
  const auto in_scratch = scratch_.reuse();
  batch.append_row([&](Block& block) {
    size_t bytes = 1;
    for (size_t i = 0; i < attributes_.size(); ++i) {
      const Attribute& attribute = attributes_[i];
      if (nulls[attribute.index]) {
        block.values[i].append_null();
      } else {
        bytes += attribute.codec.encode(values[attribute.index], block.values[i], block.exact[i]);
      }
    }
    return bytes;
  });
}

}  // namespace tarn
