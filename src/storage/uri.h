// URIs, and the locations that they name: absolute local paths, or s3://bucket/key.
#pragma once

#include <string>
#include <string_view>

namespace tarn::storage {

inline constexpr std::string_view kFileScheme = "file://";
inline constexpr std::string_view kS3Scheme = "s3://";

[[nodiscard]] inline bool is_on_s3(std::string_view location) {
  return location.starts_with(kS3Scheme);
}

// Of a file:///… or s3://… URI. Throws for any other, and as clean_path() does.
[[nodiscard]] std::string location_of(std::string_view uri);

// Without a leading slash and without empty or "." parts. Throws for "..".
[[nodiscard]] std::string clean_path(std::string_view path);

[[nodiscard]] std::string with_slash(std::string path);

// file:///…, percent-encoded, for an absolute path.
[[nodiscard]] std::string file_uri(std::string_view path);

// Leaves letters, digits, "-._~" and the characters of `also_kept`.
[[nodiscard]] std::string percent_encode(std::string_view text, std::string_view also_kept = {});
// A percent sign that begins no escape stands for itself.
[[nodiscard]] std::string percent_decode(std::string_view text);

struct ObjectName {
  std::string bucket;
  std::string key;
};
[[nodiscard]] ObjectName object_name(std::string_view s3_location);

}  // namespace tarn::storage
