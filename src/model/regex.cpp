#include "model/regex.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <span>

#include "base/format.h"
#include "base/text.h"
#include "base/utf8.h"

namespace tarn {
namespace {

constexpr int kUnbounded = -1;

struct RegexNode {
  enum class Is : uint8_t { Character, Start, End, Sequence, Choice, Capture, Repeat };

  Is is;
  std::vector<RegexNode> parts;
  CharacterSet characters;
  int least = 0;
  int most = 0;
  bool is_greedy = true;
};

using Is = RegexNode::Is;

CharacterSet normalized(CharacterSet ranges) {
  std::ranges::sort(ranges);
  CharacterSet merged;
  for (const auto& [first, last] : ranges) {
    if (merged.empty() || first > merged.back().second + 1) merged.emplace_back(first, last);
    merged.back().second = std::max(merged.back().second, last);
  }
  return merged;
}

CharacterSet united(CharacterSet a, const CharacterSet& b) {
  a.append_range(b);
  return normalized(std::move(a));
}

CharacterSet complement(const CharacterSet& set) {
  CharacterSet others;
  char32_t next = 0;
  for (const auto& [first, last] : set) {
    if (first > next) others.emplace_back(next, first - 1);
    next = last + 1;
  }
  if (next <= kLastCodePoint) others.emplace_back(next, kLastCodePoint);
  return others;
}

bool are_disjoint(const CharacterSet& a, const CharacterSet& b) {
  return complement(united(complement(a), complement(b))).empty();
}

struct Unsupported {};

class RegexParser {
 public:
  RegexParser(std::string_view pattern, bool ignores_case, const ClassLookup& find_class)
      : rest_(pattern), ignores_case_(ignores_case), find_class_(find_class) {}

  RegexNode parse() {
    RegexNode all = choice(0);
    require(rest_.empty());
    return all;
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Unsupported{};
  }

  bool skip(std::string_view word) {
    const bool is_next = rest_.starts_with(word);
    if (is_next) rest_.remove_prefix(word.size());
    return is_next;
  }

  [[nodiscard]] bool is_at(std::string_view marks) const {
    return !rest_.empty() && marks.contains(rest_.front());
  }

  RegexNode choice(int depth) {
    constexpr int kDeepest = 20;
    require(depth < kDeepest);
    RegexNode node{Is::Choice};
    do {
      RegexNode& sequence = node.parts.emplace_back(Is::Sequence);
      while (!rest_.empty() && !is_at("|)")) {
        RegexNode item = repeated(atom(depth));
        if (item.is == Is::Sequence)
          sequence.parts.append_range(item.parts);
        else
          sequence.parts.push_back(std::move(item));
      }
    } while (skip("|"));
    return node.parts.size() == 1 ? node.parts.front() : node;
  }

  RegexNode atom(int depth) {
    require(!is_at("*+?{"));
    if (skip("^")) return {Is::Start};
    if (skip("$")) return {Is::End};
    if (skip("(")) {
      const bool captures = !skip("?:");
      RegexNode inside = choice(depth + 1);
      require(skip(")"));
      return captures ? RegexNode{Is::Capture, {std::move(inside)}} : inside;
    }
    CharacterSet set = skip(".") ? complement({}) : skip("[") ? bracket() : member(false);
    require(!set.empty());
    return {Is::Character, {}, std::move(set)};
  }

  RegexNode repeated(RegexNode body) {
    if (!is_at("*+?{")) return body;
    require(body.is != Is::Start && body.is != Is::End);
    RegexNode node{Is::Repeat, {std::move(body)}, {}, 0, kUnbounded};
    if (skip("+")) {
      node.least = 1;
    } else if (skip("?")) {
      node.most = 1;
    } else if (skip("{")) {
      node.least = count();
      node.most = !skip(",") ? node.least : is_at("}") ? kUnbounded : count();
      require(skip("}") && node.most != 0 && (node.most == kUnbounded || node.most >= node.least));
    } else {
      skip("*");
    }
    node.is_greedy = !skip("?");
    return node;
  }

  int count() {
    uint8_t number = 0;  // PostgreSQL's limit, too
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    require(error == std::errc());
    rest_ = {end, rest_.end()};
    return number;
  }

  CharacterSet bracket() {
    const bool is_negated = skip("^");
    CharacterSet set;
    // A hyphen at either end, and a closing bracket at the start, stand for themselves.
    for (bool is_first = true; is_first || !skip("]"); is_first = false) {
      if (skip("[:")) {
        const std::string_view name = rest_.substr(0, rest_.find(":]"));
        require(skip(name) && skip(":]") &&
                !(ignores_case_ && (name == "upper" || name == "lower")));
        set.append_range(named(name));
      } else {
        require(!rest_.starts_with("[.") && !rest_.starts_with("[=") &&
                (is_first || !is_at("-") || rest_.starts_with("-]")));
        set.append_range(member(true));
      }
    }
    set = normalized(std::move(set));
    return is_negated ? complement(set) : set;
  }

  // A character, a class such as \d, or in brackets a range.
  CharacterSet member(bool is_in_brackets) {
    for (const auto& [own, others, name] : std::to_array<std::array<std::string_view, 3>>(
             {{"\\d", "\\D", "digit"}, {"\\s", "\\S", "space"}, {"\\w", "\\W", "word"}})) {
      if (skip(own)) return named(name);
      if (skip(others)) return complement(named(name));
    }
    const char32_t first = character();
    char32_t last = first;
    if (is_in_brackets && !rest_.starts_with("-]") && skip("-")) {
      require(!is_at("[-"));
      last = character();
      require(first <= last);
    }
    CharacterSet set{{first, last}};
    if (!ignores_case_) return set;
    require(last < 0x80);
    for (char32_t code = first; code <= last; ++code) {
      if (is_letter(code)) set.emplace_back(code ^ 0x20U, code ^ 0x20U);
    }
    return normalized(std::move(set));
  }

  static bool is_letter(char32_t code) { return (code | 0x20U) >= 'a' && (code | 0x20U) <= 'z'; }

  char32_t character() {
    if (skip("\\n")) return '\n';
    if (skip("\\r")) return '\r';
    if (skip("\\t")) return '\t';
    const bool is_escaped = skip("\\");
    require(!rest_.empty());
    const char32_t code = take_character(rest_);
    require(!is_escaped || (code < 0x80 && !is_letter(code) && (code < '0' || code > '9')));
    return code;
  }

  [[nodiscard]] CharacterSet named(std::string_view name) const {
    const std::optional<CharacterSet> members = find_class_(name == "word" ? "alnum" : name);
    require(members.has_value());
    return name == "word" ? united(*members, {{'_', '_'}}) : *members;
  }

  std::string_view rest_;
  bool ignores_case_;
  const ClassLookup& find_class_;
};

std::string print_regex(const RegexNode& node) {
  const auto range = [](const auto& each) {
    return fmt("\\x{{{:x}}}-\\x{{{:x}}}", uint32_t{each.first}, uint32_t{each.second});
  };
  switch (node.is) {
    case Is::Character:
      return fmt("[{}]", join(node.characters, "", range));
    case Is::Start:
      return "\\A";
    case Is::End:
      return "\\z";
    case Is::Sequence:
      return fmt("(?:{})", join(node.parts, "", print_regex));
    case Is::Choice:
      return fmt("(?:{})", join(node.parts, "|", print_regex));
    case Is::Capture:
      return fmt("({})", print_regex(node.parts[0]));
    case Is::Repeat:
      return fmt("(?:{}{{{},{}}})", print_regex(node.parts[0]), node.least,
                 node.most == kUnbounded ? "" : std::to_string(node.most));
  }
  std::unreachable();
}

// With its repeats written out: the characters that it has, or the ranges in those.
double size_of(const RegexNode& node, bool counts_ranges) {
  double size = counts_ranges        ? static_cast<double>(node.characters.size())
                : node.parts.empty() ? 1
                                     : 0;
  for (const RegexNode& part : node.parts) size += size_of(part, counts_ranges);
  return size * std::max({node.least, node.most, 1});
}

int count_in(const RegexNode& node, Is kind) {
  int count = node.is == kind ? 1 : 0;
  for (const RegexNode& part : node.parts) count += count_in(part, kind);
  return count;
}

bool can_be_empty(const RegexNode& node) {
  if (node.is == Is::Character) return false;
  if (node.is == Is::Choice) return std::ranges::any_of(node.parts, can_be_empty);
  return (node.is == Is::Repeat && node.least == 0) ||
         std::ranges::all_of(node.parts, can_be_empty);
}

// The characters that a match can start with, when those in `next` can follow it.
CharacterSet first_of(const RegexNode& node, CharacterSet next) {
  if (node.is == Is::Character) return node.characters;
  if (node.is == Is::Choice || node.is == Is::Repeat) {
    CharacterSet first = can_be_empty(node) ? next : CharacterSet{};
    for (const RegexNode& part : node.parts) first = united(first, first_of(part, {}));
    return first;
  }
  for (const RegexNode& part : node.parts | std::views::reverse) next = first_of(part, next);
  return next;
}

// Whether the next character always decides how to go on, and going on is preferred to stopping.
// There is then one way through a string, and backtracking tries its longer matches first.
bool is_deterministic(std::span<const RegexNode> sequence, CharacterSet next) {
  for (const RegexNode& node : sequence | std::views::reverse) {
    if (node.is == Is::Choice || node.is == Is::Repeat) {
      const bool may_stop = node.is == Is::Repeat && node.least != node.most;
      CharacterSet taken = may_stop ? next : CharacterSet{};
      for (const RegexNode& part : node.parts) {
        const CharacterSet first = first_of(part, {});
        const bool may_recur = node.is == Is::Repeat && node.most != 1;
        if (!node.is_greedy || can_be_empty(part) || !are_disjoint(first, taken) ||
            !is_deterministic({&part, 1}, may_recur ? united(first, next) : next)) {
          return false;
        }
        taken = united(taken, first);
      }
    } else if (!is_deterministic(node.parts, next)) {
      return false;
    }
    next = first_of(node, next);
  }
  return true;
}

bool has_same_extents(const RegexNode& all) {
  std::span<const RegexNode> items = all.is == Is::Sequence ? all.parts : std::span(&all, 1);
  const bool ends_at_end = !items.empty() && items.back().is == Is::End;
  if (ends_at_end) items = items.first(items.size() - 1);
  if (!items.empty() && items.front().is == Is::Start) items = items.subspan(1);
  // Other anchors, and captures that can be skipped or repeated, have rules of their own.
  for (const RegexNode& item : items) {
    if (count_in(item, Is::Start) + count_in(item, Is::End) > 0 ||
        count_in(item, Is::Capture) > (item.is == Is::Capture ? 1 : 0)) {
      return false;
    }
  }
  if (!ends_at_end) return is_deterministic(items, {});
  // The match is settled. PostgreSQL makes each capture, and each stretch between them, as long as
  // the rest allows, from left to right.
  const auto belong_together = [](const RegexNode& a, const RegexNode& b) {
    return a.is != Is::Capture && b.is != Is::Capture;
  };
  return std::ranges::all_of(items | std::views::chunk_by(belong_together),
                             [](const auto& stretch) { return is_deterministic(stretch, {}); });
}

}  // namespace

std::optional<Regex> convert_regex(std::string_view pattern, bool ignores_case,
                                   const ClassLookup& find_class) try {
  constexpr size_t kLongestPattern = 500;
  // Both libraries fail on far larger ones.
  constexpr double kMostCharacters = 600;
  constexpr double kMostRanges = 20'000;
  if (pattern.size() > kLongestPattern) return std::nullopt;
  if (pattern.starts_with("(?i)")) {
    pattern.remove_prefix(4);
    ignores_case = true;
  }
  const RegexNode all = RegexParser(pattern, ignores_case, find_class).parse();
  if (size_of(all, false) > kMostCharacters || size_of(all, true) > kMostRanges)
    return std::nullopt;
  return Regex{print_regex(all), count_in(all, Is::Capture), can_be_empty(all),
               has_same_extents(all)};
} catch (const Unsupported&) {
  return std::nullopt;
}

}  // namespace tarn
