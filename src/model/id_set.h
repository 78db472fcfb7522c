// A set of row ids, as a Roaring bitmap.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "model/row_ids.h"

struct roaring64_bitmap_s;

namespace tarn {

class IdSet {
 public:
  IdSet();

  // Roaring's portable 64-bit format.
  [[nodiscard]] static IdSet deserialize(std::string_view bytes);
  [[nodiscard]] std::string serialize() const;

  [[nodiscard]] bool empty() const;
  [[nodiscard]] int64_t size() const;
  [[nodiscard]] bool contains(RowId id) const;
  [[nodiscard]] int64_t count_below(RowId id) const;
  [[nodiscard]] int64_t count_in(const RowIds& ids) const;

  // In ascending order.
  void for_each(const std::function<void(RowId)>& visit, Run within = {0, INT64_MAX}) const;

  [[nodiscard]] IdSet among(const RowIds& ids) const;
  [[nodiscard]] IdSet among(const IdSet& ids) const;
  [[nodiscard]] RowIds as_runs() const;

  void add(RowId id);
  void add(const RowIds& ids);
  void add(const IdSet& other);
  void remove(const IdSet& other);

 private:
  struct Free {
    void operator()(roaring64_bitmap_s* bitmap) const;
  };

  std::unique_ptr<roaring64_bitmap_s, Free> bitmap_;
};

}  // namespace tarn
