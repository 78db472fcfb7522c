#include "import/plan/names.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <set>

#include "base/format.h"
#include "base/utf8.h"
#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

constexpr size_t kLongestName = 63;

// One spelling for accents that are written apart, full-width letters and the like.
std::u32string normalized(std::string_view label) {
  const std::string text(label);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> composed(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  std::string_view rest = composed ? reinterpret_cast<const char*>(composed.get()) : "";
  std::u32string codes;
  while (!rest.empty()) codes += take_character(rest);
  return codes;
}

std::string cut(std::string name, size_t bytes) {
  if (name.size() <= bytes) return name;
  while ((static_cast<uint8_t>(name[bytes]) & 0xC0U) == 0x80U) --bytes;
  name.resize(bytes);
  return name;
}

}  // namespace

std::string snake_case(std::string_view label) {
  const std::u32string codes = normalized(label);
  const auto category = [&](size_t i) {
    return i < codes.size() ? utf8proc_category(static_cast<int>(codes[i])) : UTF8PROC_CATEGORY_CN;
  };
  const auto is_upper = [&](size_t i) { return category(i) == UTF8PROC_CATEGORY_LU; };
  const auto is_lower = [&](size_t i) { return category(i) == UTF8PROC_CATEGORY_LL; };
  std::string name;
  bool starts_word = false;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] == U'\'' || codes[i] == U'\u2019') continue;
    const bool is_percent = codes[i] == U'%';
    if (!is_percent && (category(i) < UTF8PROC_CATEGORY_LU || category(i) > UTF8PROC_CATEGORY_NO)) {
      starts_word = true;
      continue;
    }
    // The second case is that of HTTPStatus, but not of IDs.
    starts_word |= is_percent || (is_upper(i) && is_lower(i - 1)) ||
                   (is_upper(i) && is_upper(i - 1) && is_lower(i + 1) && is_lower(i + 2));
    if (std::exchange(starts_word, is_percent) && !name.empty()) name += '_';
    if (is_percent) {
      name += "pct";
    } else {
      append_utf8(name, utf8proc_tolower(static_cast<int>(codes[i])));
    }
  }
  return !name.empty() && is_digit(name.front()) ? '_' + name : name;
}

std::vector<std::string> column_names(std::span<const std::string> labels, Names settled) {
  std::set<std::string> taken;
  for (const auto& [label, name] : settled) taken.insert(name);
  std::vector<std::string> names;
  for (const std::string& label : labels) {
    if (auto known = settled.extract(label)) {
      names.push_back(std::move(known.mapped()));
      continue;
    }
    std::string stem = snake_case(label);
    if (stem.empty()) stem = fmt("column_{}", names.size() + 1);
    constexpr std::array<std::string_view, 6> kSystem{"xmin", "xmax", "cmin",
                                                      "cmax", "ctid", "tableoid"};
    if (is_one_of(stem, kSystem)) stem += '_';
    std::string name = cut(stem, kLongestName);
    for (int number = 2; !taken.insert(name).second; ++number) {
      const std::string suffix = fmt("_{}", number);
      name = cut(stem, kLongestName - suffix.size()) + suffix;
    }
    names.push_back(name);
  }
  return names;
}

void settle_rivals(std::span<const std::string> labels, Names& settled) {
  std::map<std::string, std::set<std::string>> by_stem;
  for (const std::string& label : labels)
    by_stem[cut(snake_case(label), kLongestName)].insert(label);
  const std::vector<std::string> names = column_names(labels, settled);
  for (size_t i = 0; i < labels.size(); ++i) {
    const std::string stem = cut(snake_case(labels[i]), kLongestName);
    if (!stem.empty() && by_stem[stem].size() > 1) settled.emplace(labels[i], names[i]);
  }
}

bool are_alike(std::string_view one, std::string_view other) {
  const auto letters = [](std::string_view name) {
    std::string kept = snake_case(name);
    std::erase(kept, '_');
    return kept;
  };
  return letters(one) == letters(other) && !letters(one).empty();
}

}  // namespace tarn::cli::importing
