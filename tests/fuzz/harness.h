// A harness gives arbitrary bytes to one parser, and checks what must hold of the result.
#pragma once

#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace tarn::fuzz {

using namespace std::string_literals;

using Seeds = std::vector<std::string>;

struct Harness {
  const char* name;
  void (*check)(std::string_view input);
  Seeds (*seeds)();
};

// Those that were linked into the program.
[[nodiscard]] std::vector<Harness>& harnesses();

struct Registration {
  Registration(std::initializer_list<Harness> added);
};

// Aborts, which libFuzzer reports with the input.
void require(bool holds, std::source_location place = std::source_location::current());

// Nothing if the input is refused. Any other exception is a fault.
template <typename Refusal = Error>
auto attempt(const auto& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

// These remove what they return: a byte, or 0 at the end; and the text up to a zero byte.
unsigned take_byte(std::string_view& input);
std::string take_part(std::string_view& input);

// With one byte changed, chosen by the bytes themselves.
[[nodiscard]] std::string damaged(std::string bytes);

// The path of a file in memory, which has these bytes until the next call.
[[nodiscard]] std::string file_with(std::string_view bytes);

}  // namespace tarn::fuzz
