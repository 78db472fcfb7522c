#include "engine/json_function.h"

#include <array>
#include <cmath>
#include <functional>
#include <ranges>

#include "base/decimal.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "engine/chunk.h"
#include "engine/scalar_function.h"

namespace tarn::engine {
namespace {

constexpr std::string_view kUtc = "+00:00";

// Gives the JSON of a row of one vector.
using Printer = std::function<std::string(size_t row)>;

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') json += '\\';
    json += static_cast<uint8_t>(c) < ' ' ? fmt("\\u{:04x}", int{c}) : std::string(1, c);
  }
  return json + '"';
}

// The engine's text of a date or time, in the ISO 8601 form that PostgreSQL gives JSON.
std::string json_instant(duckdb_value created, std::string_view zone = {}) {
  const Handle<duckdb_value, duckdb_destroy_value> value(created);
  const std::unique_ptr<char, decltype(&duckdb_free)> printed(duckdb_get_varchar(value.get()),
                                                              duckdb_free);
  std::string text = printed.get();
  constexpr std::string_view kEra = " (BC)";
  const size_t era = text.find(kEra);
  if (era != std::string::npos) text.erase(era, kEra.size());
  if (const size_t blank = text.find(' '); blank != std::string::npos) {
    text[blank] = 'T';
    text += zone;
  }
  return json_string(era != std::string::npos ? text + " BC" : text);
}

template <typename T>
Printer number_printer(Vector values) {
  return [=](size_t row) {
    const T value = values.at<T>(row);
    if (std::isnan(value)) return json_string("NaN");
    if (std::isinf(value)) return json_string(value > 0 ? "Infinity" : "-Infinity");
    return fmt("{}", value);
  };
}

template <typename T>
Printer instant_printer(Vector values, duckdb_value (*create)(T), std::string_view zone = {}) {
  return [=](size_t row) { return json_instant(create(values.at<T>(row)), zone); };
}

Printer printer_of(Vector values, const LogicalType& type, bool is_utc);

Printer sequence_printer(Vector lists, std::string_view brackets, Printer element) {
  return [=, element = std::move(element)](size_t row) {
    const Run list = lists.list(row);
    return brackets[0] + join(std::views::iota(list.first, list.end()), ",", element) + brackets[1];
  };
}

Printer map_printer(Vector maps, const LogicalType& type, bool is_utc) {
  const Vector entries = maps.elements();
  const Printer key =
      printer_of(entries.member(0), LogicalType(duckdb_map_type_key_type(type.get())), is_utc);
  const Printer value =
      printer_of(entries.member(1), LogicalType(duckdb_map_type_value_type(type.get())), is_utc);
  return sequence_printer(maps, "{}", [=](size_t row) {
    const std::string name = key(row);
    return fmt("{}:{}", name.starts_with('"') ? name : json_string(name), value(row));
  });
}

Printer struct_printer(Vector structs, const LogicalType& type, bool is_utc) {
  std::vector<std::pair<std::string, Printer>> members;
  for (idx_t i = 0; i < duckdb_struct_type_child_count(type.get()); ++i) {
    const std::unique_ptr<char, decltype(&duckdb_free)> name(
        duckdb_struct_type_child_name(type.get(), i), duckdb_free);
    members.emplace_back(
        json_string(name.get()),
        printer_of(structs.member(i), LogicalType(duckdb_struct_type_child_type(type.get(), i)),
                   is_utc));
  }
  return [members = std::move(members)](size_t row) {
    const auto print = [&](const auto& member) { return member.first + ':' + member.second(row); };
    return '{' + join(members, ",", print) + '}';
  };
}

Printer value_printer(Vector values, const LogicalType& type, bool is_utc) {
  switch (duckdb_get_type_id(type.get())) {
    case DUCKDB_TYPE_BOOLEAN:
      return [=](size_t row) { return values.at<bool>(row) ? "true" : "false"; };
    case DUCKDB_TYPE_TINYINT:
      return number_printer<int8_t>(values);
    case DUCKDB_TYPE_SMALLINT:
      return number_printer<int16_t>(values);
    case DUCKDB_TYPE_INTEGER:
      return number_printer<int32_t>(values);
    case DUCKDB_TYPE_BIGINT:
      return number_printer<int64_t>(values);
    case DUCKDB_TYPE_UTINYINT:
      return number_printer<uint8_t>(values);
    case DUCKDB_TYPE_USMALLINT:
      return number_printer<uint16_t>(values);
    case DUCKDB_TYPE_UINTEGER:
      return number_printer<uint32_t>(values);
    case DUCKDB_TYPE_UBIGINT:
      return number_printer<uint64_t>(values);
    case DUCKDB_TYPE_FLOAT:
      return number_printer<float>(values);
    case DUCKDB_TYPE_DOUBLE:
      return number_printer<double>(values);
    case DUCKDB_TYPE_DECIMAL: {
      const Type decimal{Kind::Decimal, duckdb_decimal_width(type.get()),
                         duckdb_decimal_scale(type.get())};
      return [=](size_t row) {
        return format_decimal({load_integer(values.data(), row, decimal.width()), decimal.scale});
      };
    }
    case DUCKDB_TYPE_DATE:
      return instant_printer(values, duckdb_create_date);
    case DUCKDB_TYPE_TIME:
      return instant_printer(values, duckdb_create_time);
    case DUCKDB_TYPE_TIME_NS:
      return instant_printer(values, duckdb_create_time_ns);
    case DUCKDB_TYPE_TIME_TZ:
      return instant_printer(values, duckdb_create_time_tz_value);
    case DUCKDB_TYPE_TIMESTAMP:
      return instant_printer(values, duckdb_create_timestamp, is_utc ? kUtc : "");
    case DUCKDB_TYPE_TIMESTAMP_NS:
      return instant_printer(values, duckdb_create_timestamp_ns);
    case DUCKDB_TYPE_TIMESTAMP_TZ:
      return instant_printer(values, duckdb_create_timestamp, kUtc);
    case DUCKDB_TYPE_UUID:
      return [=](size_t row) {
        return json_string(format_uuid(bytes_of(uuid_bytes(values.at<Int128>(row)))));
      };
    case DUCKDB_TYPE_VARCHAR:
      if (std::unique_ptr<char, decltype(&duckdb_free)>(duckdb_logical_type_get_alias(type.get()),
                                                        duckdb_free)) {
        return [=](size_t row) { return std::string(values.string(row)); };  // it is JSON already
      }
      return [=](size_t row) { return json_string(values.string(row)); };
    case DUCKDB_TYPE_BLOB:
      return
          [=](size_t row) { return json_string("\\x" + ascii_lower(to_hex(values.string(row)))); };
    case DUCKDB_TYPE_LIST:
      return sequence_printer(
          values, "[]",
          printer_of(values.elements(), LogicalType(duckdb_list_type_child_type(type.get())),
                     is_utc));
    case DUCKDB_TYPE_MAP:
      return map_printer(values, type, is_utc);
    case DUCKDB_TYPE_STRUCT:
      return struct_printer(values, type, is_utc);
    default:
      return [](size_t /*row*/) -> std::string {
        throw Error(sqlstate::kFeatureNotSupported, "a nested value of this type is not supported");
      };
  }
}

Printer printer_of(Vector values, const LogicalType& type, bool is_utc) {
  return [values, print = value_printer(values, type, is_utc)](size_t row) {
    return values.is_null(row) ? "null" : print(row);
  };
}

void to_json(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  duckdb_vector argument = duckdb_data_chunk_get_vector(input, 0);
  const Vector values(argument);
  const Printer print = printer_of(values, LogicalType(duckdb_vector_get_column_type(argument)),
                                   Vector(duckdb_data_chunk_get_vector(input, 1)).at<bool>(0));
  for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (values.is_null(row)) {
      set_null(output, row);
      continue;
    }
    const std::string json = print(row);
    duckdb_vector_assign_string_element_len(output, row, json.data(), json.size());
  }
}

}  // namespace

void register_json_function(duckdb_connection connection) {
  define_function(connection, "tarn_json", std::array{DUCKDB_TYPE_ANY, DUCKDB_TYPE_BOOLEAN},
                  {Kind::Json}, to_json);
}

}  // namespace tarn::engine
