#include "engine/moments.h"

#include <array>
#include <cmath>

#include "engine/aggregate_function.h"
#include "engine/scalar_function.h"

namespace tarn::engine {
namespace {

enum class Moment : uint8_t { Squares, SquaresInPairs, Products };

template <Moment kMoment>
class CentralSum {
 public:
  static void update(duckdb_data_chunk input, CentralSum** states) {
    const Vector first = argument_of(input, 0);
    const Vector last = argument_of(input, duckdb_data_chunk_get_column_count(input) - 1);
    for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
      if (first.is_null(row) || last.is_null(row)) continue;
      const auto x = last.at<double>(row);
      states[row]->add(x, kMoment == Moment::Products ? first.at<double>(row) : x);
    }
  }

  void merge(const CentralSum& other) {
    if (other.count_ == 0) return;
    if (count_ == 0) {
      *this = other;
      return;
    }
    const double x_gap = (x_sum_ / count_) - (other.x_sum_ / other.count_);
    const double y_gap = (y_sum_ / count_) - (other.y_sum_ / other.count_);
    total_ =
        total_ + other.total_ + (count_ * other.count_ * x_gap * y_gap / (count_ + other.count_));
    count_ += other.count_;
    x_sum_ += other.x_sum_;
    y_sum_ += other.y_sum_;
  }

  bool finish(duckdb_vector output, size_t row) const {
    count_ > 0 ? store(duckdb_vector_get_data(output), row, total_) : set_null(output, row);
    return std::isfinite(total_) && std::isfinite(x_sum_) && std::isfinite(y_sum_);
  }

 private:
  void add(double x, double y) {
    x_sum_ += x;
    y_sum_ += y;
    if (++count_ == 1) return;
    const double product = ((x * count_) - x_sum_) * ((y * count_) - y_sum_);
    const double pairs = count_ * (count_ - 1);
    total_ += kMoment == Moment::Squares ? product / pairs : product * (1 / pairs);
  }

  double count_ = 0;
  double x_sum_ = 0;
  double y_sum_ = 0;
  double total_ = 0;
};

}  // namespace

void register_moments(duckdb_connection connection) {
  constexpr std::array kOne{DUCKDB_TYPE_DOUBLE};
  constexpr std::array kPair{DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_DOUBLE};
  constexpr Type kDouble{Kind::Float64};
  define_aggregate<CentralSum<Moment::Squares>>(connection, "tarn_squares", kOne, kDouble);
  define_aggregate<CentralSum<Moment::SquaresInPairs>>(connection, "tarn_regr_sxx", kPair, kDouble);
  define_aggregate<CentralSum<Moment::Products>>(connection, "tarn_regr_sxy", kPair, kDouble);
}

}  // namespace tarn::engine
