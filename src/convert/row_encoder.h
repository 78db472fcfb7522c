// Turns rows of Datums into a Batch.
#pragma once

#include "convert/codec.h"
#include "model/batch.h"
#include "pg/memory.h"

namespace tarn {

struct Attribute {
  int index;  // in a row of Datums
  Field field;
  Codec codec;

  bool operator==(const Attribute&) const = default;
};

using Attributes = std::vector<Attribute>;

[[nodiscard]] Attribute attribute_of(TupleDesc descriptor, int number);

// All but the dropped ones.
[[nodiscard]] Attributes attributes_of(TupleDesc descriptor);

class RowEncoder {
 public:
  explicit RowEncoder(Attributes attributes) : attributes_(std::move(attributes)) {}

  [[nodiscard]] const Attributes& attributes() const { return attributes_; }
  [[nodiscard]] std::shared_ptr<Batch> new_batch() const;
  void append(Batch& batch, const Datum* values, const bool* nulls) const;

  // Gives back an appended row, valid until the next call. Other columns are left as they are.
  void read(const Batch& batch, size_t row, Datum* values, bool* nulls) const;

 private:
  Attributes attributes_;
  pg::Arena scratch_;
};

}  // namespace tarn
