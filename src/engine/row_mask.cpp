#include "engine/row_mask.h"

#include <array>

#include "base/format.h"
#include "engine/chunk.h"
#include "engine/loans.h"
#include "engine/scalar_function.h"

namespace tarn::engine {
namespace {

constexpr const char* kMaskFunction = "tarn_is_visible";

void is_visible(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const size_t rows = duckdb_data_chunk_get_size(input);
  if (rows == 0) return;
  const auto argument = [&](idx_t index) {
    return Vector(duckdb_data_chunk_get_vector(input, index));
  };
  const auto mask = Loans<RowMask::Hidden>::find(argument(0).at<int64_t>(0));
  const Vector files = argument(1);
  const Vector positions = argument(2);
  auto* results = static_cast<bool*>(duckdb_vector_get_data(output));
  for (size_t row = 0; row < rows;) {
    const auto file = files.at<uint64_t>(row);
    const auto hidden = mask->at(file).begin();
    const size_t known = mask->at(file).size();
    for (; row < rows && files.at<uint64_t>(row) == file; ++row) {
      const auto position = positions.at<uint64_t>(row);
      results[row] = position >= known || !hidden[static_cast<ptrdiff_t>(position)];
    }
  }
}

}  // namespace

RowMask::RowMask(Hidden hidden)
    : id_(Loans<Hidden>::add(std::make_shared<const Hidden>(std::move(hidden)))) {}

RowMask::~RowMask() { Loans<Hidden>::remove(id_); }

std::string RowMask::sql() const {
  return fmt("{}({}, file_index, file_row_number)", kMaskFunction, id_);
}

void register_row_mask(duckdb_connection connection) {
  constexpr std::array kParameters{DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_UBIGINT, DUCKDB_TYPE_BIGINT};
  define_function(connection, kMaskFunction, kParameters, {Kind::Boolean}, is_visible);
}

}  // namespace tarn::engine
