#include "base/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <thread>

namespace tarn::machine {
namespace {

// The numbers that a file of the kernel's begins with, one character apart.
template <size_t kCount>
std::optional<std::array<int64_t, kCount>> read_numbers(int file) noexcept {
  std::array<char, 128> text{};
  const char* end =
      text.data() + std::max<ssize_t>(pread(file, text.data(), text.size() - 1, 0), 0);
  std::array<int64_t, kCount> numbers{};
  for (const char* next = text.data(); int64_t& number : numbers) {
    const auto [after, error] = std::from_chars(std::min(next, end), end, number);
    if (error != std::errc()) return std::nullopt;
    next = after + 1;
  }
  return numbers;
}

}  // namespace

int cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

int64_t memory_bytes() {
  static const int64_t bytes = [] {
    int64_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (const char* limit :
         {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      const int file = open(limit, O_RDONLY | O_CLOEXEC);
      if (file < 0) continue;
      if (const auto found = read_numbers<1>(file)) least = std::min(least, found->front());
      close(file);
    }
    return least;
  }();
  return bytes;
}

int64_t private_bytes() noexcept {
  static int file = -1;  // opening it takes longer than reading it
  if (file < 0) file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  const auto pages = read_numbers<3>(file);
  if (!pages) return INT64_MAX;
  const auto [mapped, resident, shared] = *pages;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

}  // namespace tarn::machine
