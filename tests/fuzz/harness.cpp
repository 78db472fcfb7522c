#include "harness.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace tarn::fuzz {

std::vector<Harness>& harnesses() {
  static std::vector<Harness> all;
  return all;
}

Registration::Registration(std::initializer_list<Harness> added) {
  harnesses().insert(harnesses().end(), added);
}

void require(bool holds, std::source_location place) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this does not hold\n", place.file_name(), place.line());
  std::abort();
}

unsigned take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte;
}

std::string take_part(std::string_view& input) {
  std::string part(input.substr(0, input.find('\0')));
  input.remove_prefix(std::min(part.size() + 1, input.size()));
  return part;
}

std::string damaged(std::string bytes) {
  const size_t hash = std::hash<std::string>()(bytes);
  char& byte = bytes[hash % bytes.size()];
  byte = static_cast<char>(byte ^ (1 + ((hash >> 32U) % 255)));
  return bytes;
}

std::string file_with(std::string_view bytes) {
  static const auto file = static_cast<int>(syscall(SYS_memfd_create, "fuzz", 0));
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, bytes.begin(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace tarn::fuzz
