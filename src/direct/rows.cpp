#include "direct/rows.h"

#include <algorithm>
#include <numeric>

namespace tarn::direct {

const ColumnPtr& Rows::column(int number) const {
  const auto found = made_.find(number);
  return found != made_.end() ? found->second : made_.emplace(number, make_(number)).first->second;
}

Places all_places(size_t rows) {
  Places places(rows);
  std::ranges::iota(places, 0U);
  return places;
}

ColumnPtr take(const Column& column, std::span<const uint32_t> places) {
  auto taken = std::make_shared<Column>(column.type());
  taken->append_rows(column, places);
  return taken;
}

void keep_true(Places& places, const Column& condition) {
  if (!condition.type().is(Kind::Boolean)) decline();
  const uint8_t* valid = condition.valid().data();
  const char* values = condition.data();
  size_t kept = 0;
  for (const uint32_t place : places) {
    places[kept] = place;
    kept += valid[place] & static_cast<uint8_t>(values[place]);
  }
  places.resize(kept);
}

ColumnPtr compute_integers(Type type, std::vector<uint8_t> valid,
                           const std::function<Int128(size_t)>& value_of) {
  const auto stored_as = [&]<typename Stored>(Stored /*tag*/) {
    return compute(type, std::move(valid), [&](size_t row) {
      const Int128 value = value_of(row);
      const Int128 limit = kPowersOfTen[type.precision];
      if (static_cast<Stored>(value) != value ||
          (type.is(Kind::Decimal) && (value >= limit || value <= -limit)))
        decline();
      return static_cast<Stored>(value);
    });
  };
  switch (type.width()) {
    case 2:
      return stored_as(int16_t{});
    case 4:
      return stored_as(int32_t{});
    case 8:
      return stored_as(int64_t{});
    case 16:
      return stored_as(Int128{});
    default:
      decline();
  }
}

std::vector<uint8_t> valid_in_both(const Column& a, const Column& b) {
  std::vector<uint8_t> valid(a.size());
  std::ranges::transform(a.valid(), b.valid(), valid.begin(), std::bit_and());
  return valid;
}

}  // namespace tarn::direct
