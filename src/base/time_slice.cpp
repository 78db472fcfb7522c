#include "base/time_slice.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <ctime>

namespace tarn {
namespace {

constexpr std::chrono::milliseconds kBusy(5);
constexpr std::chrono::nanoseconds kLongestSlice = std::chrono::milliseconds(100);

// The kernel's sched_attr, which older C libraries lack.
struct Scheduling {
  uint32_t size;
  uint32_t policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t runtime;
  uint64_t deadline;
  uint64_t period;
};

std::chrono::nanoseconds processor_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void lengthen_time_slice_if_busy() noexcept {
  // A hardened service's filter kills the process for these calls.
  thread_local bool is_settled = syscall(SYS_gettid) == getpid() || prctl(PR_GET_SECCOMP) != 0;
  if (is_settled || processor_time() < kBusy) return;
  is_settled = true;
  Scheduling own{};
  if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER) return;
  own.runtime = kLongestSlice.count();
  syscall(SYS_sched_setattr, 0, &own, 0);
}

}  // namespace tarn
