// The short form for `make test`: each harness gets its seeds, and the same mutations every time.
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>

#include "base/bytes.h"
#include "harness.h"

namespace tarn::fuzz {
namespace {

constexpr int kMutationsPerHarness = 400;

std::string failure_note;

size_t random_below(size_t limit) {
  static uint64_t state = 1;
  state = (state * 6364136223846793005U) + 1442695040888963407U;
  return (state >> 33U) % limit;
}

std::string mutation_of(const Seeds& seeds) {
  std::string bytes = seeds[random_below(seeds.size())];
  for (size_t left = 1 + random_below(3); left > 0; --left) {
    const std::string& other = seeds[random_below(seeds.size())];
    const std::string piece = random_below(2) == 0
                                  ? other.substr(random_below(other.size() + 1), random_below(9))
                                  : std::string(1, static_cast<char>(random_below(256)));
    bytes.replace(random_below(bytes.size() + 1),
                  random_below(2) == 0 ? piece.size() : random_below(4), piece);
  }
  return bytes;
}

void run(const Harness& harness, const std::string& input) {
  failure_note = "Harness "s + harness.name + " failed on " + to_hex(input) + '\n';
  harness.check(input);
}

void report_failure(int signal) {
  _exit(write(STDERR_FILENO, failure_note.data(), failure_note.size()) > 0 ? 1 : signal);
}

}  // namespace
}  // namespace tarn::fuzz

int main() {
  using namespace tarn::fuzz;
  struct sigaction action{};
  action.sa_handler = report_failure;
  for (const int signal : {SIGABRT, SIGSEGV}) sigaction(signal, &action, nullptr);
  for (const Harness& harness : harnesses()) {
    const Seeds seeds = harness.seeds();
    for (const std::string& seed : seeds) run(harness, seed);
    for (int i = 0; i < kMutationsPerHarness; ++i) run(harness, mutation_of(seeds));
  }
  std::printf("%zu harnesses passed %d mutations each.\n", harnesses().size(),
              kMutationsPerHarness);
}
