#include "iceberg/name_mapping.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace tarn::iceberg {
namespace {

// Errs towards equal: only Java knows all that it folds together outside ASCII.
std::string folded(const std::string& name) {
  std::string key;
  for (const char c : ascii_lower(name)) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte < 0x80) key += c;
    if (byte >= 0xC0) key += '?';
  }
  return key;
}

}  // namespace

NameMapping::NameMapping(const std::string& json) {
  if (json.empty()) return;
  for (const auto& field : nlohmann::json::parse(json)) {
    for (const auto& name : field.at("names")) names_[name] = field.at("field-id");
  }
}

bool NameMapping::try_add(const Names& of_one_file) {
  Names ids;  // by folded name
  const auto is_free = [&](const Names::value_type& named) {
    return ids.try_emplace(folded(named.first), named.second).first->second == named.second;
  };
  if (!std::ranges::all_of(names_, is_free) || !std::ranges::all_of(of_one_file, is_free))
    return false;
  names_.insert_range(of_one_file);
  return true;
}

std::string NameMapping::json() const {
  if (names_.empty()) return {};
  std::map<int, std::vector<std::string>> by_id;
  for (const auto& [name, id] : names_) by_id[id].push_back(name);
  nlohmann::json fields = nlohmann::json::array();
  for (const auto& [id, names] : by_id) fields.push_back({{"field-id", id}, {"names", names}});
  return fields.dump();
}

}  // namespace tarn::iceberg
