// One libpq connection to the catalog server. Every wait takes interrupts.
#pragma once

#include "catalog/catalog_server.h"
#include "node/greeting.h"

struct pg_conn;

namespace tarn::node {

// Nothing stands for NULL.
using Values = std::vector<std::optional<std::string>>;
using Rows = std::vector<Values>;

enum class Format : uint8_t { Text, Binary };

// The connection is of no more use. Other Errors are the catalog server's own.
struct Unreachable : Error {
  explicit Unreachable(const std::string& cause)
      : Error("08006", "the catalog server cannot be reached", cause) {}
};

// Set where nobody could cancel a wait, which then ends after the connection's time-out.
inline bool is_unattended = false;

class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Connection(catalog::LoginOptions options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  [[nodiscard]] const catalog::LoginOptions& options() const { return options_; }
  [[nodiscard]] const Greeting& greeting() const { return greeting_; }
  [[nodiscard]] std::chrono::seconds timeout() const { return timeout_; }

  // Throws if the current role would be using the credentials of this server's process.
  void require_own_credentials() const;

  // Only without parameters and in text can `sql` be several statements.
  Rows run(const std::string& sql, const Values& parameters = {}, Format format = Format::Text);
  // For what never has to wait there, so that silence means failure.
  Rows run_promptly(const std::string& sql, const Values& parameters = {});
  // A cancel is passed on instead of raised, so the answer tells what happened. The caller holds
  // cancel interrupts.
  void run_to_the_end(const std::string& sql);
  // For an abort: cancels what is running first, and waits only briefly. False if the connection is
  // of no more use.
  [[nodiscard]] bool try_to_run(const std::string& sql);

 private:
  struct Close {
    void operator()(pg_conn* connection) const;
  };
  struct Patience {
    std::optional<Clock::time_point> deadline;
    bool passes_cancel_on = false;
  };

  void open();
  void send(const std::string& sql, const Values& parameters, Format format);
  void await_result(Patience& patience);
  Rows receive(Patience patience);
  void cancel(Clock::time_point deadline);
  [[noreturn]] void fail_unreachable() const;

  catalog::LoginOptions options_;
  std::chrono::seconds timeout_;
  std::vector<std::function<void()>> notices_;  // libpq's callback must not raise
  std::unique_ptr<pg_conn, Close> connection_;
  Greeting greeting_;
};

}  // namespace tarn::node
