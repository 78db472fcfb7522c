// How to read some of a table's columns from a data file.
#pragma once

#include "convert/row_encoder.h"
#include "model/data_file.h"

namespace tarn {

// What the engine sees of a column in a file, even if the column is younger than the file or has
// since been widened. Where it would not see the true values, it says that some are irregular.
[[nodiscard]] ColumnStats stats_in_file(const DataFile& file, TupleDesc descriptor, int number);

// The value that the column has in rows older than itself. Nothing for NULL, and for a value that
// stats_in_file() calls irregular.
[[nodiscard]] std::optional<Scalar> missing_value(TupleDesc descriptor, int number);

class FileProjection {
 public:
  FileProjection(const Attributes& wanted, const DataFile& file);

  // To be selected in this order, as the first columns of the result. They are named c<field id>.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  // Sets the wanted columns of a row. Allocates in the current memory context.
  void decode(const engine::Chunk& chunk, size_t row, TupleDesc descriptor, Datum* values,
              bool* nulls) const;

 private:
  struct Source {
    int index;
    Codec codec;
    std::optional<size_t> values;  // absent from a file that is older than the column
    std::optional<size_t> exact;
  };

  std::vector<Field> fields_;
  std::vector<Source> sources_;
};

[[nodiscard]] inline Field field_for_engine(int id, Type type) {
  return {id, fmt("c{}", id), type};
}

}  // namespace tarn
