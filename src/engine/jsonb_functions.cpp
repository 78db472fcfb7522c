#include "engine/jsonb_functions.h"

#include <array>

#include "engine/scalar_function.h"
#include "model/json_text.h"

namespace tarn::engine {
namespace {

void put(duckdb_vector output, size_t row, std::string_view text) { set_string(output, row, text); }
void put(duckdb_vector output, size_t row, const JsonText& json) { put(output, row, json.text()); }
void put(duckdb_vector output, size_t row, std::integral auto number) {
  store(duckdb_vector_get_data(output), row, number);
}
template <typename T>
void put(duckdb_vector output, size_t row, const std::optional<T>& value) {
  value ? put(output, row, *value) : set_null(output, row);
}

// `Compute` takes the JSON, the vector of the last argument, and the row.
template <typename Compute>
duckdb_scalar_function_t over_json(Compute /*stateless*/) {
  return [](duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    const Vector texts = argument_of(input, 0);
    const Vector last = argument_of(input, duckdb_data_chunk_get_column_count(input) - 1);
    try {
      for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
        if (texts.is_null(row) || last.is_null(row)) {
          set_null(output, row);
        } else {
          put(output, row, Compute{}(JsonText(texts.string(row)), last, row));
        }
      }
    } catch (const Error& error) {
      duckdb_scalar_function_set_error(info, error.what());
    }
  };
}

}  // namespace

void register_jsonb_functions(duckdb_connection connection) {
  constexpr std::array kOne{DUCKDB_TYPE_VARCHAR};
  constexpr std::array kTwo{DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR};
  const auto define = [&](const char* name, std::span<const duckdb_type> parameters, Kind result,
                          auto compute) {
    define_function(connection, name, parameters, {result}, over_json(compute));
  };
  define("tarn_jsonb_field", kTwo, Kind::Text, [](JsonText json, const Vector& keys, size_t row) {
    return json.field(keys.string(row));
  });
  define("tarn_jsonb_step", kTwo, Kind::Text,
         [](JsonText json, const Vector& keys, size_t row) { return json.step(keys.string(row)); });
  define("tarn_jsonb_element", std::array{DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_INTEGER}, Kind::Text,
         [](JsonText json, const Vector& places, size_t row) {
           return json.element(places.at<int32_t>(row));
         });
  define("tarn_jsonb_has", kTwo, Kind::Boolean,
         [](JsonText json, const Vector& keys, size_t row) { return json.has(keys.string(row)); });
  define("tarn_jsonb_contains", kTwo, Kind::Boolean,
         [](JsonText json, const Vector& parts, size_t row) {
           return json.contains(JsonText(parts.string(row)));
         });
  define("tarn_jsonb_text", kOne, Kind::Text,
         [](JsonText json, auto...) { return json.as_text(); });
  define("tarn_jsonb_type", kOne, Kind::Text,
         [](JsonText json, auto...) { return json.type_name(); });
  define("tarn_jsonb_length", kOne, Kind::Int64,
         [](JsonText json, auto...) { return json.array_length(); });
}

}  // namespace tarn::engine
