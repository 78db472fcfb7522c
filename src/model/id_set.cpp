#include "model/id_set.h"

#include <roaring/roaring64.h>

#include "base/checksum.h"
#include "base/error.h"

namespace tarn {

using namespace roaring::api;

namespace {

// It follows the bitmap and its CRC-32. Older records are a bare bitmap, and no more.
constexpr std::string_view kSummedMark = "TARN-CRC";

[[noreturn]] void fail_damaged_ids() {
  throw Error(sqlstate::kDataCorrupted, "a delete record of a lake table is damaged");
}

// In C++ the library declares its type inside a namespace.
roaring64_bitmap_t* raw(const auto& bitmap) {
  return reinterpret_cast<roaring64_bitmap_t*>(bitmap.get());
}

::roaring64_bitmap_s* opaque(roaring64_bitmap_t* bitmap) {
  return reinterpret_cast<::roaring64_bitmap_s*>(bitmap);
}

}  // namespace

void IdSet::Free::operator()(::roaring64_bitmap_s* bitmap) const {
  roaring64_bitmap_free(reinterpret_cast<roaring64_bitmap_t*>(bitmap));
}

IdSet::IdSet() : bitmap_(opaque(roaring64_bitmap_create())) {
  if (!bitmap_) throw std::bad_alloc();
}

IdSet IdSet::deserialize(std::string_view bytes) {
  if (bytes.ends_with(kSummedMark)) {
    bytes = without_checksum(bytes.substr(0, bytes.size() - kSummedMark.size())).value_or("");
  }
  if (roaring64_bitmap_portable_deserialize_size(bytes.begin(), bytes.size()) != bytes.size())
    fail_damaged_ids();
  IdSet set;
  set.bitmap_.reset(
      opaque(roaring64_bitmap_portable_deserialize_safe(bytes.begin(), bytes.size())));
  if (!set.bitmap_ || !roaring64_bitmap_internal_validate(raw(set.bitmap_), nullptr) ||
      roaring64_bitmap_maximum(raw(set.bitmap_)) >= INT64_MAX) {
    fail_damaged_ids();
  }
  return set;
}

std::string IdSet::serialize() const {
  roaring64_bitmap_run_optimize(raw(bitmap_));
  std::string bytes(roaring64_bitmap_portable_size_in_bytes(raw(bitmap_)), '\0');
  roaring64_bitmap_portable_serialize(raw(bitmap_), bytes.data());
  return with_checksum(std::move(bytes)).append(kSummedMark);
}

bool IdSet::empty() const { return roaring64_bitmap_is_empty(raw(bitmap_)); }
int64_t IdSet::size() const { return roaring64_bitmap_get_cardinality(raw(bitmap_)); }
bool IdSet::contains(RowId id) const { return roaring64_bitmap_contains(raw(bitmap_), id); }

int64_t IdSet::count_below(RowId id) const {
  return roaring64_bitmap_range_cardinality(raw(bitmap_), 0, id);
}

int64_t IdSet::count_in(const RowIds& ids) const {
  int64_t count = 0;
  for (const Run& run : ids.runs()) {
    count += roaring64_bitmap_range_cardinality(raw(bitmap_), run.first, run.end());
  }
  return count;
}

void IdSet::for_each(const std::function<void(RowId)>& visit, Run within) const {
  const std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)> iterator(
      roaring64_iterator_create(raw(bitmap_)), roaring64_iterator_free);
  for (bool has_id = roaring64_iterator_move_equalorlarger(iterator.get(), within.first); has_id;
       has_id = roaring64_iterator_advance(iterator.get())) {
    const auto id = static_cast<RowId>(roaring64_iterator_value(iterator.get()));
    if (id >= within.end()) return;
    visit(id);
  }
}

IdSet IdSet::among(const RowIds& ids) const {
  IdSet others;
  others.add(ids);
  return among(others);
}

IdSet IdSet::among(const IdSet& ids) const {
  IdSet common;
  common.bitmap_.reset(opaque(roaring64_bitmap_and(raw(bitmap_), raw(ids.bitmap_))));
  if (!common.bitmap_) throw std::bad_alloc();
  return common;
}

RowIds IdSet::as_runs() const {
  RowIds ids;
  for_each([&](RowId id) { ids.append({id, 1}); });
  return ids;
}

void IdSet::add(RowId id) { roaring64_bitmap_add(raw(bitmap_), id); }

void IdSet::add(const RowIds& ids) {
  for (const Run& run : ids.runs()) roaring64_bitmap_add_range(raw(bitmap_), run.first, run.end());
}

void IdSet::add(const IdSet& other) {
  roaring64_bitmap_or_inplace(raw(bitmap_), raw(other.bitmap_));
}

void IdSet::remove(const IdSet& other) {
  roaring64_bitmap_andnot_inplace(raw(bitmap_), raw(other.bitmap_));
}

}  // namespace tarn
