#include "pg/engine_shares.h"

extern "C" {
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lwlock.h>
#include <storage/proc.h>
#include <storage/shmem.h>
#include <utils/wait_event.h>
}

#include "pg/guard.h"
#include "pg/settings.h"

namespace tarn::pg::shares {
namespace {

using Clock = std::chrono::steady_clock;
using engine::Demand;
using engine::Share;

constexpr const char* kLedgerName = "tarn engine shares";
// How long a share counts as running after its last use.
constexpr std::chrono::milliseconds kLately(100);
// Nobody announces that a share has paused, or that an idle engine has shrunk.
constexpr long kMillisecondsBetweenLooks = 50;

enum class State : uint8_t { Idle, Waiting, Busy };

// Only its backend writes it, and needs no lock for the atomic fields.
struct Account {
  int pid = 0;  // 0 if it is unused
  Oid database = InvalidOid;
  Oid role = InvalidOid;
  State state = State::Idle;
  int threads = 0;
  Clock::time_point waiting_since;
  std::atomic<int64_t> memory_bytes = 0;  // granted if it is busy, or else held
  std::atomic<Clock::time_point> running_until;

  [[nodiscard]] bool is_running(Clock::time_point now) const {
    return state == State::Busy && now < running_until.load();
  }
};

struct Ledger {
  LWLock* lock;
  std::atomic<uint64_t> shortages = 0;

  // Both follow it, by the number of their process.
  [[nodiscard]] std::span<Account> accounts() {
    return {reinterpret_cast<Account*>(this + 1), static_cast<size_t>(MaxBackends)};
  }
  [[nodiscard]] std::span<engine::Seat> seats() {
    return {reinterpret_cast<engine::Seat*>(accounts().data() + MaxBackends), accounts().size()};
  }
};

Ledger* ledger = nullptr;
shmem_request_hook_type next_shmem_request = nullptr;
shmem_startup_hook_type next_shmem_startup = nullptr;

std::atomic<Account*> own_account = nullptr;
std::atomic<uint64_t> shortages_seen = 0;

class LedgerLock {
 public:
  LedgerLock() { LWLockAcquire(ledger->lock, LW_EXCLUSIVE); }
  ~LedgerLock() { LWLockRelease(ledger->lock); }
  LedgerLock(const LedgerLock&) = delete;
  LedgerLock& operator=(const LedgerLock&) = delete;
};

size_t ledger_bytes() {
  return sizeof(Ledger) + (MaxBackends * (sizeof(Account) + sizeof(engine::Seat)));
}
Share ceiling() { return {settings::threads(), settings::memory_limit_bytes()}; }
Share total() { return {settings::total_threads(), settings::total_memory_bytes()}; }

// These three need the lock.
Demand demand_of_others(Clock::time_point now) {
  Demand demand;
  for (const Account& other : ledger->accounts()) {
    if (other.pid == 0 || &other == own_account) continue;
    (other.state == State::Busy ? demand.busy_bytes : demand.idle_bytes) += other.memory_bytes;
    if (other.state == State::Busy) ++(other.is_running(now) ? demand.running : demand.paused);
    if (other.state == State::Waiting) ++demand.waiting;
  }
  return demand;
}

Account* first_in_line() {
  Account* first = nullptr;
  for (Account& account : ledger->accounts()) {
    if (account.state != State::Waiting) continue;
    if (first == nullptr || account.waiting_since < first->waiting_since) first = &account;
  }
  return first;
}

void enter_state(State state, Share share) {
  Account& own = *own_account;
  own.state = state;
  own.threads = share.threads;
  own.memory_bytes = share.memory_bytes;
  if (const Account* next = first_in_line()) {
    SetLatch(&GetPGProcByNumber(next - ledger->accounts().data())->procLatch);
  }
}

void close_account(int /*status*/, Datum /*unused*/) {
  const LedgerLock lock;
  enter_state(State::Idle, {});
  own_account.exchange(nullptr)->pid = 0;
}

Account& open_account() {
  if (own_account != nullptr) return *own_account;
  call(on_shmem_exit, close_account, 0);
  const LedgerLock lock;
  Account& account = ledger->accounts()[MyProcNumber];
  account.pid = MyProcPid;
  account.database = MyDatabaseId;
  account.memory_bytes = 0;
  own_account = &account;
  return account;
}

// Keeps a value for a while after it was last reached.
template <typename Beats>
class Record {
 public:
  explicit constexpr Record(Clock::duration lifetime) : lifetime_(lifetime) {}

  int with(int value, Clock::time_point now) {
    if (!Beats{}(best_, value) || now > until_) {
      best_ = value;
      until_ = now + lifetime_;
    }
    return best_;
  }

 private:
  Clock::duration lifetime_;
  int best_ = 0;
  Clock::time_point until_;
};

// The number that run changes all the time, and dashboards come in bursts. But each change of a
// share restarts threads or empties the allocator's caches.
constinit Record<std::less<>> fewest_threads(kLately);
constinit Record<std::greater<>> most_competitors(std::chrono::seconds(10));

// A statement can ask many times, as a scan does for each row group. It runs out of time once.
bool has_waited_enough(Clock::duration waited) {
  static TimestampTz overdue_statement = -1;
  if (waited >= std::chrono::milliseconds(settings::share_timeout_milliseconds())) {
    overdue_statement = GetCurrentStatementStartTimestamp();
  }
  return overdue_statement == GetCurrentStatementStartTimestamp();
}

std::optional<Share> try_to_take(Account& own, Clock::time_point asked) {
  const Share most = ceiling();
  const Share budget = total();
  const Clock::time_point now = Clock::now();
  const bool is_overdue = has_waited_enough(now - asked);
  const LedgerLock lock;
  Demand others = demand_of_others(now);
  others.expected = most_competitors.with(others.running + others.waiting, now);
  Share share = engine::fair_share(most, budget, others);
  const bool is_free = engine::is_free(share, budget, others);
  if (engine::is_held_back_by_idle(most, budget, others)) ++ledger->shortages;
  const bool has_turn = others.waiting == 0 || first_in_line() == &own;
  if (!is_overdue && !(has_turn && (is_free || others.running == 0))) {
    own.state = State::Waiting;
    own.waiting_since = asked;
    return std::nullopt;
  }
  share.threads = fewest_threads.with(share.threads, now);
  own.running_until = now + kLately;
  enter_state(State::Busy, share);
  return share;
}

void await_change() {
  static uint32 event = 0;
  call([] {
    if (event == 0) event = WaitEventExtensionNew("LakeEngineShare");
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, kMillisecondsBetweenLooks,
              event);
    ResetLatch(MyLatch);
  });
  check_for_interrupts();
}

const char* state_name(const Account& account, Clock::time_point now) {
  if (account.state == State::Busy) return account.is_running(now) ? "running" : "paused";
  return account.state == State::Waiting ? "waiting" : "idle";
}

}  // namespace

void request_ledger() {
  next_shmem_request = std::exchange(shmem_request_hook, [] {
    if (next_shmem_request != nullptr) next_shmem_request();
    RequestAddinShmemSpace(ledger_bytes());
    RequestNamedLWLockTranche(kLedgerName, 1);
  });
  next_shmem_startup = std::exchange(shmem_startup_hook, [] {
    if (next_shmem_startup != nullptr) next_shmem_startup();
    bool exists = false;
    ledger = static_cast<Ledger*>(ShmemInitStruct(kLedgerName, ledger_bytes(), &exists));
    if (exists) return;
    new (ledger) Ledger{&GetNamedLWLockTranche(kLedgerName)->lock};
    std::ranges::uninitialized_value_construct(ledger->accounts());
    std::ranges::uninitialized_value_construct(ledger->seats());
  });
}

Share full() { return engine::full_share(ceiling(), total()); }

engine::Rota rota() {
  return {ledger->seats(), &ledger->seats()[MyProcNumber], settings::total_threads()};
}

Share take() {
  Account& own = open_account();
  own.role = GetSessionUserId();
  try {
    for (const Clock::time_point asked = Clock::now();; await_change()) {
      if (const auto share = try_to_take(own, asked)) return *share;
    }
  } catch (...) {
    const LedgerLock lock;
    enter_state(State::Idle, {0, own.memory_bytes});
    throw;
  }
}

int64_t give_back(int64_t held_bytes) noexcept {
  if (own_account == nullptr) return held_bytes;  // the backend is exiting
  const Share budget = total();
  const LedgerLock lock;
  const int64_t allowance = engine::idle_allowance(budget, demand_of_others(Clock::now()));
  if (held_bytes > allowance) ++ledger->shortages;
  shortages_seen = ledger->shortages.load();
  const int64_t kept = std::min(held_bytes, allowance);
  enter_state(State::Idle, {0, kept});
  return kept;
}

Running::Running() noexcept {
  if (Account* own = own_account) own->running_until = Clock::time_point::max();
}

Running::~Running() {
  if (Account* own = own_account) own->running_until = Clock::now() + kLately;
}

bool is_memory_wanted() noexcept {
  return own_account != nullptr && ledger->shortages != shortages_seen;
}

void keep_at_most(int64_t bytes) noexcept {
  if (Account* own = own_account) own->memory_bytes = std::min(own->memory_bytes.load(), bytes);
}

std::vector<Report> of_all_backends() {
  std::vector<Report> reports;
  const Clock::time_point now = Clock::now();
  const LedgerLock lock;
  for (const Account& account : ledger->accounts()) {
    if (account.pid == 0) continue;
    reports.push_back({account.pid,
                       account.database,
                       account.role,
                       state_name(account, now),
                       {account.threads, account.memory_bytes}});
  }
  return reports;
}

}  // namespace tarn::pg::shares
