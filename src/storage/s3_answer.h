// The XML that an S3 service answers with. The elements that are read hold no markup or entity.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn::storage {

// Such as "NoSuchKey". Empty if there is none.
[[nodiscard]] std::string error_code(std::string_view xml);

// One answer to ListObjectsV2 with encoding-type=url.
struct ListingPage {
  std::vector<std::string> names;  // below the prefix
  std::string continuation;        // empty on the last page

  // Nothing for any other document, or part of one, which would pass for a folder with fewer files.
  [[nodiscard]] static std::optional<ListingPage> parse(std::string_view xml,
                                                        std::string_view prefix);
};

}  // namespace tarn::storage
