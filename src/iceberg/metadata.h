// A table's metadata file. It has one snapshot, so outside readers see no history.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "iceberg/manifest.h"
#include "model/type.h"

namespace tarn::iceberg {

// The string field that holds the text of the values that `column` cannot. See FieldSlot.
[[nodiscard]] constexpr int text_field_id(int column) { return 12'000 + column; }

struct Schema {
  int64_t id = 0;
  std::vector<Field> columns;  // none is required, since none is in a file

  [[nodiscard]] std::string json() const;
};

struct Metadata {
  std::string uuid;
  std::string folder;  // a URI, without a final slash
  int64_t version = 0;
  int64_t milliseconds = 0;  // since 1970
  int64_t tarn_snapshot = 0;
  Schema schema;
  std::string name_mapping;  // empty if no file needs one
  std::string manifest_list;
  std::span<const Manifest> manifests;

  [[nodiscard]] std::string json() const;
};

}  // namespace tarn::iceberg
