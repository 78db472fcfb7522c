// A column's bounds in a manifest. Readers skip files by them, so one in doubt is left out.
#pragma once

#include <optional>
#include <string>

#include "model/column_stats.h"

namespace tarn::iceberg {

// In Iceberg's serialization of single values.
struct Bounds {
  std::string lower;
  std::string upper;

  bool operator==(const Bounds&) const = default;
};

// `type` is the column's, which can be wider than the file's.
[[nodiscard]] std::optional<Bounds> bounds_of(const ColumnStats& stats, Type type);

}  // namespace tarn::iceberg
