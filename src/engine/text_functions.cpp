#include "engine/text_functions.h"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/aggregate_function.h"
#include "engine/loans.h"
#include "engine/scalar_function.h"

namespace tarn::engine {
namespace {

template <typename Loan>
const Loan* loan_in(duckdb_data_chunk input, idx_t index) {
  if (duckdb_data_chunk_get_size(input) == 0) return nullptr;
  const auto id = argument_of(input, index).at<int64_t>(0);
  return id == 0 ? nullptr : Loans<Loan>::find(id).get();
}

int collate(const TextOrder* order, std::string_view a, std::string_view b) {
  if (a == b) return 0;
  const int by_locale = (*order)(a, b);
  return by_locale != 0 ? by_locale : a.compare(b);
}

void map_text(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const Vector texts = argument_of(input, 0);
  const auto* mapping = loan_in<TextMapping>(input, 1);
  std::string result;
  for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (texts.is_null(row)) {
      set_null(output, row);
    } else {
      (*mapping)(texts.string(row), result);
      set_string(output, row, result);
    }
  }
}

void compare_text(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const Vector a = argument_of(input, 0);
  const Vector b = argument_of(input, 1);
  const auto* order = loan_in<TextOrder>(input, 2);
  auto* results = static_cast<int32_t*>(duckdb_vector_get_data(output));
  for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (a.is_null(row) || b.is_null(row)) {
      set_null(output, row);
    } else {
      results[row] = collate(order, a.string(row), b.string(row));
    }
  }
}

void may_lead(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const size_t rows = duckdb_data_chunk_get_size(input);
  if (rows == 0) return;
  const Vector bytes = argument_of(input, 0);
  const Vector texts = argument_of(input, 1);
  const auto* order = loan_in<TextOrder>(input, 2);
  const bool is_descending = argument_of(input, 3).at<bool>(0);
  const auto count = std::max<size_t>(argument_of(input, 4).at<int64_t>(0), 1);
  const auto precedes = [&](size_t a, size_t b) {
    if (const int by_bytes = bytes.string(a).compare(bytes.string(b))) return by_bytes < 0;
    const int by_text = collate(order, texts.string(a), texts.string(b));
    return is_descending ? by_text > 0 : by_text < 0;
  };
  auto* results = static_cast<bool*>(duckdb_vector_get_data(output));
  std::vector<size_t> leaders;  // a heap, with the last of them on top
  for (size_t row = 0; row < rows; ++row) {
    results[row] = leaders.size() < count || !precedes(leaders.front(), row);
    if (!results[row]) continue;
    leaders.push_back(row);
    std::ranges::push_heap(leaders, precedes);
    if (leaders.size() <= count) continue;
    std::ranges::pop_heap(leaders, precedes);
    leaders.pop_back();
  }
  for (size_t row = 0; row < rows; ++row)
    results[row] = results[row] && !precedes(leaders.front(), row);
}

template <bool kIsGreatest>
class ExtremeText {
 public:
  static void update(duckdb_data_chunk input, ExtremeText** states) {
    const Vector texts = argument_of(input, 0);
    const auto* order = loan_in<TextOrder>(input, 1);
    for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
      if (!texts.is_null(row)) states[row]->offer(order, texts.string(row));
    }
  }

  void merge(const ExtremeText& other) {
    if (other.text_) offer(other.order_, *other.text_);
  }

  bool finish(duckdb_vector output, size_t row) const {
    text_ ? set_string(output, row, *text_) : set_null(output, row);
    return true;
  }

 private:
  void offer(const TextOrder* order, std::string_view text) {
    order_ = order;
    if (!text_) {
      text_ = std::make_unique<std::string>(text);
    } else if ((kIsGreatest ? collate(order, *text_, text) : collate(order, text, *text_)) < 0) {
      *text_ = text;
    }
  }

  const TextOrder* order_ = nullptr;
  std::unique_ptr<std::string> text_;  // the engine moves states as bytes
};

}  // namespace

int64_t lend(TextOrder order) {
  return Loans<TextOrder>::add(std::make_shared<const TextOrder>(std::move(order)));
}

int64_t lend(TextMapping mapping) {
  return Loans<TextMapping>::add(std::make_shared<const TextMapping>(std::move(mapping)));
}

void register_text_functions(duckdb_connection connection) {
  constexpr std::array kTextAndLoan{DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_BIGINT};
  define_function(connection, "tarn_map_text", kTextAndLoan, {Kind::Text}, map_text);
  define_function(connection, "tarn_map_bytes", kTextAndLoan, {Kind::Blob}, map_text);
  define_function(connection, "tarn_compare_text",
                  std::array{DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_BIGINT},
                  {Kind::Int32}, compare_text);
  define_function(connection, "tarn_may_lead",
                  std::array{DUCKDB_TYPE_BLOB, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_BIGINT,
                             DUCKDB_TYPE_BOOLEAN, DUCKDB_TYPE_BIGINT},
                  {Kind::Boolean}, may_lead, Volatility::Volatile);
  define_aggregate<ExtremeText<false>>(connection, "tarn_min_text", kTextAndLoan, {Kind::Text});
  define_aggregate<ExtremeText<true>>(connection, "tarn_max_text", kTextAndLoan, {Kind::Text});
}

}  // namespace tarn::engine
