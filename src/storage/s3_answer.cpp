#include "storage/s3_answer.h"

#include <algorithm>

#include "base/format.h"
#include "storage/uri.h"

namespace tarn::storage {
namespace {

// The texts of the elements with this name.
std::vector<std::string> elements(std::string_view xml, std::string_view name) {
  const std::string open = fmt("<{}>", name);
  std::vector<std::string> texts;
  for (size_t at = 0; (at = xml.find(open, at)) != std::string_view::npos;) {
    at += open.size();
    texts.emplace_back(xml.substr(at, xml.find('<', at) - at));
  }
  return texts;
}

std::string element(std::string_view xml, std::string_view name) {
  const std::vector<std::string> texts = elements(xml, name);
  return texts.empty() ? "" : texts.front();
}

std::string decode_key(std::string key) {
  std::ranges::replace(key, '+', ' ');
  return percent_decode(key);
}

}  // namespace

std::string error_code(std::string_view xml) { return element(xml, "Code"); }

std::optional<ListingPage> ListingPage::parse(std::string_view xml, std::string_view prefix) {
  // Some services name it ListBucketV2Result.
  const std::string_view last_tag = xml.substr(std::min(xml.rfind('<'), xml.size()));
  if (!last_tag.starts_with("</List") || !last_tag.contains('>')) return std::nullopt;
  ListingPage page;
  std::vector<std::string> entries = elements(xml, "Key");
  entries.append_range(elements(xml, "Prefix"));  // the folders, and the one that was asked for
  for (const std::string& encoded : entries) {
    const std::string key = decode_key(encoded);
    if (key.size() > prefix.size()) page.names.push_back(key.substr(prefix.size()));
  }
  if (element(xml, "IsTruncated") != "true") return page;
  page.continuation = element(xml, "NextContinuationToken");
  if (page.continuation.empty()) return std::nullopt;
  return page;
}

}  // namespace tarn::storage
