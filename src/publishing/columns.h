// What Iceberg readers see of a table's columns, and what that takes of its files.
#pragma once

#include "convert/row_encoder.h"
#include "iceberg/metadata.h"
#include "model/data_file.h"

namespace tarn::publishing {

struct PublishedColumn {
  Field field;  // its id is its attribute number in the published table
  std::string attribute_name;
  Codec codec;

  // Files hold a heap tuple's bytes, which mean nothing outside. Readers get the value's text.
  [[nodiscard]] bool is_printed() const { return codec.form == Codec::Form::Raw; }
};

class Columns {
 public:
  // All but the virtual generated ones, which no file holds.
  explicit Columns(Relation published);

  [[nodiscard]] const std::vector<PublishedColumn>& all() const { return columns_; }
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  // The field for the text of the column's irregular values.
  [[nodiscard]] Field text_field(const PublishedColumn& column) const;
  [[nodiscard]] iceberg::Schema schema(int64_t id, const std::set<int>& text_fields) const;

  // Changes with whatever changes the contents of an entry or a copy, which a name does not.
  [[nodiscard]] const std::string& shape() const { return shape_; }

 private:
  std::vector<PublishedColumn> columns_;
  std::vector<Field> fields_;
  std::set<std::string> lower_names_;
  std::string shape_;
};

// The columns in one of the lake tables that hold the rows.
class Layout {
 public:
  Layout(const Columns& columns, Relation part);

  [[nodiscard]] const Columns& columns() const { return *columns_; }
  // In the order of the columns.
  [[nodiscard]] const std::vector<int>& attribute_numbers() const { return numbers_; }

  // Whether the file lacks a default, or has a type that readers do not widen.
  [[nodiscard]] bool is_outdated(const DataFile& file) const;
  [[nodiscard]] bool is_widened(const DataFile& file) const;
  [[nodiscard]] bool needs_copy(const DataFile& file) const;

 private:
  const Columns* columns_;
  std::vector<int> numbers_;
  std::set<int> with_default_;  // for older rows
  bool needs_copies_ = false;
};

}  // namespace tarn::publishing
