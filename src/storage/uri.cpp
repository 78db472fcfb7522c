#include "storage/uri.h"

#include <algorithm>
#include <ranges>

#include "base/bytes.h"
#include "base/error.h"
#include "base/format.h"

namespace tarn::storage {
namespace {

constexpr std::string_view kUnreserved =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";

[[noreturn]] void fail_invalid(std::string_view what, std::string_view text, const char* why) {
  throw Error(sqlstate::kInvalidParameterValue, fmt("invalid {} \"{}\"", what, text), why);
}

}  // namespace

std::string location_of(std::string_view uri) {
  if (uri.starts_with("file:///")) {
    return '/' + clean_path(percent_decode(uri.substr(kFileScheme.size())));
  }
  if (!is_on_s3(uri)) fail_invalid("URI", uri, "It must begin with file:/// or s3://.");
  const ObjectName name = object_name(uri);
  if (name.bucket.empty() || name.bucket.find_first_not_of(kUnreserved) != std::string::npos ||
      name.bucket.starts_with('.')) {
    // The text is left out: it may be a key and a password.
    throw Error(sqlstate::kInvalidParameterValue, "invalid bucket name in an S3 URI");
  }
  return fmt("{}{}/{}", kS3Scheme, name.bucket, clean_path(name.key));
}

std::string clean_path(std::string_view path) {
  if (std::ranges::any_of(path, [](uint8_t c) { return c < ' '; })) {
    fail_invalid("path", percent_encode(path, "/"), "It has a control character.");
  }
  std::string clean;
  for (const auto range : std::views::split(path, '/')) {
    const std::string_view part(range);
    if (part == "..") fail_invalid("path", path, "It must not have \"..\" in it.");
    if (part.empty() || part == ".") continue;
    clean.append(part).push_back('/');
  }
  if (!clean.empty() && !path.ends_with('/')) clean.pop_back();
  return clean;
}

std::string with_slash(std::string path) {
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return path;
}

std::string file_uri(std::string_view path) {
  return std::string(kFileScheme) + percent_encode(path, "/");
}

std::string percent_encode(std::string_view text, std::string_view also_kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_kept = kUnreserved.contains(c) || also_kept.contains(c);
    encoded += is_kept ? std::string(1, c) : '%' + to_hex(bytes_of(c));
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool may_be_escape = text[i] == '%' && i + 2 < text.size();
    const auto byte = may_be_escape ? from_hex(text.substr(i + 1, 2)) : std::nullopt;
    decoded += byte ? byte->front() : text[i];
    if (byte) i += 2;
  }
  return decoded;
}

ObjectName object_name(std::string_view s3_location) {
  const std::string_view rest = s3_location.substr(kS3Scheme.size());
  const size_t slash = std::min(rest.find('/'), rest.size());
  return {std::string(rest.substr(0, slash)),
          std::string(rest.substr(std::min(slash + 1, rest.size())))};
}

}  // namespace tarn::storage
