#include "base/time_slice.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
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

void set_time_slice(std::chrono::nanoseconds slice) noexcept {
  Scheduling own{};
  if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0 || own.policy != SCHED_OTHER) return;
  own.runtime = slice.count();
  syscall(SYS_sched_setattr, 0, &own, 0);
}

}  // namespace

void lengthen_time_slice_if_busy() noexcept {
  // A hardened service's filter kills the process for these calls.
  thread_local bool is_settled = syscall(SYS_gettid) == getpid() || prctl(PR_GET_SECCOMP) != 0;
  thread_local std::chrono::nanoseconds next_step = kBusy;
  if (is_settled) return;
  const std::chrono::nanoseconds used = processor_time();
  if (used < next_step) return;
  // The longer a slice, the longer the wait for it. So it grows only with the work done.
  next_step = 2 * used;
  is_settled = next_step >= kLongestSlice;
  set_time_slice(std::min(next_step, kLongestSlice));
}

}  // namespace tarn
