// libFuzzer's entry points. An input's first byte chooses the harness.
//
// libFuzzer leaves flags with two hyphens to us:
//   --seeds=FOLDER    writes the harnesses' seeds there first
//   --cpu-seconds=N   stops after that much CPU time, so that a busy machine tests no less
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "harness.h"

namespace tarn::fuzz {
namespace {

std::vector<int64_t> executions;  // by harness

void write_seeds(const std::string& folder) {
  for (int index = 0; const Harness& harness : harnesses()) {
    for (int number = 0; const std::string& seed : harness.seeds()) {
      const std::string path = folder + '/' + harness.name + std::to_string(++number);
      std::FILE* file = std::fopen(path.c_str(), "wb");
      require(file != nullptr);
      std::fputc(index, file);
      std::fwrite(seed.data(), 1, seed.size(), file);
      require(std::fclose(file) == 0);
    }
    ++index;
  }
}

void stop_after(time_t cpu_seconds) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGUSR1;  // on which libFuzzer finishes its input and exits
  timer_t timer{};
  const itimerspec when{.it_value = {.tv_sec = cpu_seconds}};
  require(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0 &&
          timer_settime(timer, 0, &when, nullptr) == 0);
}

// Not by atexit, which libFuzzer passes by.
void report_now_and_then() {
  constexpr int64_t kInterval = 100'000;
  static int64_t total = 0;
  if (++total % kInterval != 0) return;
  std::string line = "executions:";
  for (size_t i = 0; i < executions.size(); ++i)
    line += " "s + harnesses()[i].name + ' ' + std::to_string(executions[i]);
  std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  executions.resize(harnesses().size());
  for (int i = 1; i < *count; ++i) {
    const std::string flag = (*arguments)[i];
    const std::string value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--seeds=")) write_seeds(value);
    if (flag.starts_with("--cpu-seconds=")) stop_after(std::stol(value));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  std::string_view input(bytes, size);
  const size_t index = take_byte(input) % harnesses().size();
  harnesses()[index].check(input);
  ++executions[index];
  report_now_and_then();
  return 0;
}

}  // namespace tarn::fuzz
