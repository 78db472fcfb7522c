#include "cache/manifest.h"

#include <duckdb.h>

#include <ranges>

#include "base/error.h"
#include "base/format.h"

namespace tarn::cache {
namespace {

std::string seal_of(std::string_view body) {
  storage::Digest digest;
  digest.add(body);
  return fmt("tarn bundle 2, DuckDB {}, CRC-32 {}\n", duckdb_library_version(), digest.crc32);
}

}  // namespace

// Words that end in a zero byte, which no path has.
std::string Manifest::serialize() const {
  std::string body;
  const auto add = [&](const auto& word) { body += fmt("{}", word) + '\0'; };
  add(digest.bytes);
  add(digest.crc32);
  add(columns.size());
  for (const auto& [id, type] : columns) {
    add(id);
    add(type.catalog_name());
  }
  for (const std::string& path : files) add(path);
  return seal_of(body) + body;
}

std::optional<Manifest> Manifest::parse(std::string_view text) try {
  std::string_view rest = text.substr(text.find('\n') + 1);
  if (!text.starts_with(seal_of(rest))) return std::nullopt;
  const auto next = [&] {
    std::string word(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    return word;
  };
  Manifest manifest;
  manifest.digest.bytes = std::stoll(next());
  manifest.digest.crc32 = std::stoul(next());
  for (int left = std::stoi(next()); left > 0; --left) {
    const int id = std::stoi(next());
    manifest.columns[id] = Type::from_catalog_name(next());
  }
  while (!rest.empty()) manifest.files.push_back(next());
  return manifest;
} catch (const std::logic_error&) {  // a word that is no number
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace tarn::cache
