#include "engine/vector_writer.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tarn::engine {
namespace {

duckdb_type plain_type(Kind kind) {
  switch (kind) {
    case Kind::Boolean:
      return DUCKDB_TYPE_BOOLEAN;
    case Kind::Int16:
      return DUCKDB_TYPE_SMALLINT;
    case Kind::Int32:
      return DUCKDB_TYPE_INTEGER;
    case Kind::Int64:
      return DUCKDB_TYPE_BIGINT;
    case Kind::Float32:
      return DUCKDB_TYPE_FLOAT;
    case Kind::Float64:
      return DUCKDB_TYPE_DOUBLE;
    case Kind::Date:
      return DUCKDB_TYPE_DATE;
    case Kind::Time:
      return DUCKDB_TYPE_TIME;
    case Kind::Timestamp:
      return DUCKDB_TYPE_TIMESTAMP;
    case Kind::TimestampTz:
      return DUCKDB_TYPE_TIMESTAMP_TZ;
    case Kind::Uuid:
      return DUCKDB_TYPE_UUID;
    case Kind::Blob:
      return DUCKDB_TYPE_BLOB;
    default:
      return DUCKDB_TYPE_VARCHAR;
  }
}

LogicalType interval_type() {
  const LogicalType small = logical_type({Kind::Int32});
  const LogicalType large = logical_type({Kind::Int64});
  std::array members{small.get(), small.get(), large.get()};
  std::array names{"months", "days", "micros"};
  return LogicalType(duckdb_create_struct_type(members.data(), names.data(), members.size()));
}

void write_strings(const Column& column, size_t rows, duckdb_string_t* out) {
  for (size_t row = 0; row < rows; ++row) {
    auto& value = (out[row] = {}).value;
    if (column.is_null(row)) continue;
    const std::string_view text = column.string(row);
    value.inlined.length = static_cast<uint32_t>(text.size());
    if (text.size() <= sizeof value.inlined.inlined) {
      text.copy(value.inlined.inlined, text.size());
    } else {
      text.copy(value.pointer.prefix, sizeof value.pointer.prefix);
      value.pointer.ptr = const_cast<char*>(text.data());
    }
  }
}

void write_lists(const Column& column, size_t rows, duckdb_vector vector) {
  const size_t elements = column.elements().size();
  if (duckdb_list_vector_reserve(vector, elements) == DuckDBError) throw std::bad_alloc();
  duckdb_list_vector_set_size(vector, elements);
  write_vector(column.elements(), elements, duckdb_list_vector_get_child(vector));
  auto* out = static_cast<duckdb_list_entry*>(duckdb_vector_get_data(vector));
  for (size_t row = 0; row < rows; ++row) {
    out[row] = {column.start(row), column.end(row) - column.start(row)};
  }
}

void write_intervals(const Column& column, size_t rows, duckdb_vector vector) {
  const std::array members{duckdb_struct_vector_get_child(vector, 0),
                           duckdb_struct_vector_get_child(vector, 1),
                           duckdb_struct_vector_get_child(vector, 2)};
  for (size_t row = 0; row < rows; ++row) {
    const auto interval = load<IntervalParts>(column.data(), row);
    store(duckdb_vector_get_data(members[0]), row, interval.months);
    store(duckdb_vector_get_data(members[1]), row, interval.days);
    store(duckdb_vector_get_data(members[2]), row, interval.micros);
    if (!column.is_null(row)) continue;
    for (duckdb_vector member : members) set_null(member, row);
  }
}

}  // namespace

LogicalType logical_type(Type type) {
  if (type.is_list) return LogicalType(duckdb_create_list_type(logical_type(type.element()).get()));
  if (type.is(Kind::Interval)) return interval_type();
  if (type.is(Kind::Decimal)) {
    return LogicalType(duckdb_create_decimal_type(type.precision, type.scale));
  }
  LogicalType plain(duckdb_create_logical_type(plain_type(type.kind)));
  if (type.is(Kind::Json)) duckdb_logical_type_set_alias(plain.get(), "JSON");
  return plain;
}

void set_null(duckdb_vector vector, size_t row) {
  duckdb_vector_ensure_validity_writable(vector);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
}

void write_vector(const Column& column, size_t rows, duckdb_vector vector) {
  const Type type = column.type();
  if (type.is_list) {
    write_lists(column, rows, vector);
  } else if (type.is(Kind::Interval)) {
    write_intervals(column, rows, vector);
  } else if (type.is_string()) {
    write_strings(column, rows, static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector)));
  } else {
    std::memcpy(duckdb_vector_get_data(vector), column.data(),
                std::min(rows, column.size()) * type.width());
  }
  for (size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) set_null(vector, row);
  }
}

}  // namespace tarn::engine
