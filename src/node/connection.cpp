#include "node/connection.h"

#include <libpq-fe.h>

extern "C" {
#include <storage/fd.h>
#include <storage/latch.h>
#include <utils/wait_event.h>
}

#include "pg/guard.h"

namespace tarn::node {
namespace {

using namespace std::chrono_literals;
using Clock = Connection::Clock;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr auto kLongestAbort = 2s;
constexpr std::string_view kPasswordRequired = "2F003";

// A machine that vanishes is noticed within a minute.
const catalog::LoginOptions kDefaultOptions{
    {"connect_timeout", "10"},     {"keepalives_idle", "30"},
    {"keepalives_interval", "10"}, {"keepalives_count", "3"},
    {"tcp_user_timeout", "60000"}, {"fallback_application_name", "tarn node"}};

catalog::LoginOptions completed(catalog::LoginOptions options) {
  options.insert_range(kDefaultOptions);
  options["client_encoding"] = GetDatabaseEncodingName();
  return options;
}

// libpq leaves it to those who connect without blocking.
std::chrono::seconds timeout_in(const catalog::LoginOptions& options) {
  const long seconds = strtol(completed(options).at("connect_timeout").c_str(), nullptr, 10);
  return std::chrono::seconds(seconds > 0 ? std::min<long>(seconds, SECS_PER_DAY) : SECS_PER_DAY);
}

// Whether the socket is ready, rather than the latch set.
bool await_socket(int socket, int events, std::optional<Clock::time_point> deadline) {
  static const uint32 kWaitEvent = pg::call(WaitEventExtensionNew, "TarnCatalog");
  pg::check_for_interrupts();
  long left = -1;
  if (deadline) {
    left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now()).count();
    if (left <= 0) throw Unreachable("It did not answer in time.");
  }
  const int wanted = events | WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (deadline ? WL_TIMEOUT : 0);
  const int happened = pg::call(WaitLatchOrSocket, MyLatch, wanted, socket, left, kWaitEvent);
  if ((happened & WL_LATCH_SET) != 0) ResetLatch(MyLatch);
  pg::check_for_interrupts();
  return (happened & events) != 0;
}

// libpq's protocol for connecting and for cancelling.
bool poll_until_done(const std::function<PostgresPollingStatusType()>& poll,
                     const std::function<int()>& socket, Clock::time_point deadline) {
  PostgresPollingStatusType status = PGRES_POLLING_WRITING;
  while (status != PGRES_POLLING_OK && status != PGRES_POLLING_FAILED) {
    const int event = status == PGRES_POLLING_READING ? WL_SOCKET_READABLE : WL_SOCKET_WRITEABLE;
    if (await_socket(socket(), event, deadline)) status = poll();
  }
  return status == PGRES_POLLING_OK;
}

struct Report {
  explicit Report(const PGresult* result) {
    const auto field = [&](int code) -> std::string {
      const char* text = PQresultErrorField(result, code);
      return text != nullptr ? text : "";
    };
    severity = field(PG_DIAG_SEVERITY_NONLOCALIZED);
    state = field(PG_DIAG_SQLSTATE);
    message = field(PG_DIAG_MESSAGE_PRIMARY);
    detail = field(PG_DIAG_MESSAGE_DETAIL);
    hint = field(PG_DIAG_MESSAGE_HINT);
  }

  // Others are libpq's own, or end the connection.
  [[nodiscard]] bool is_ordinary_error() const { return severity == "ERROR" && state.size() == 5; }

  [[noreturn]] void raise(const std::string& role) const {
    static std::set<std::string> states;  // an Error does not own its code
    throw Error(*states.insert(state).first, message,
                fmt("{}{}The catalog server said so to role \"{}\".", detail,
                    detail.empty() ? "" : "\n", role),
                hint);
  }

  void pass_on() const {
    const std::map<std::string, int> levels{
        {"INFO", INFO}, {"NOTICE", NOTICE}, {"WARNING", WARNING}};
    if (!levels.contains(severity)) return;
    const int level = levels.at(severity);
    pg::call([&] {
      ereport(level, errmsg_internal("%s", message.c_str()),
              detail.empty() ? 0 : errdetail_internal("%s", detail.c_str()),
              hint.empty() ? 0 : errhint("%s", hint.c_str()));
    });
  }

  std::string severity;
  std::string state;
  std::string message;
  std::string detail;
  std::string hint;
};

void append_rows(Rows& rows, const PGresult* result) {
  for (int row = 0; row < PQntuples(result); ++row) {
    Values& values = rows.emplace_back(PQnfields(result));
    for (int i = 0; i < PQnfields(result); ++i) {
      if (PQgetisnull(result, row, i) == 0)
        values[i].emplace(PQgetvalue(result, row, i), PQgetlength(result, row, i));
    }
  }
}

[[noreturn]] void fail_without_password() {
  throw Error(kPasswordRequired, "a password is required for the catalog server",
              "Only a superuser may connect with the identity of this server's process.",
              "Put one in the user mapping, and have the catalog server ask for it.");
}

bool has_password(const catalog::LoginOptions& options) {
  const auto found = options.find("password");
  return found != options.end() && !found->second.empty();
}

}  // namespace

void Connection::Close::operator()(pg_conn* connection) const {
  PQfinish(connection);
  ReleaseExternalFD();
}

Connection::Connection(catalog::LoginOptions options)
    : options_(std::move(options)), timeout_(timeout_in(options_)) {
  if (!has_password(options_) && !pg::call(superuser)) fail_without_password();
  open();
  require_own_credentials();
  send("SELECT metastore.node_greeting()", {}, Format::Binary);
  greeting_ = Greeting::accept(receive({Clock::now() + timeout_}).at(0).at(0).value());
}

void Connection::open() {
  const catalog::LoginOptions all = completed(options_);
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : all) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  if (!pg::call(AcquireExternalFD)) throw Unreachable("This server has too many open files.");
  PGconn* started = PQconnectStartParams(keywords.data(), values.data(), 0);
  if (started == nullptr) {
    ReleaseExternalFD();
    throw std::bad_alloc();
  }
  connection_.reset(started);
  const auto keep_notice = [](void* self, const PGresult* notice) noexcept {
    try {
      static_cast<Connection*>(self)->notices_.emplace_back(
          [report = Report(notice)] { report.pass_on(); });
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is only a notice
    }
  };
  PQsetNoticeReceiver(started, keep_notice, this);
  if (PQstatus(started) == CONNECTION_BAD ||
      !poll_until_done([&] { return PQconnectPoll(started); }, [&] { return PQsocket(started); },
                       Clock::now() + timeout_) ||
      PQsetnonblocking(started, 1) != 0) {
    fail_unreachable();
  }
}

void Connection::require_own_credentials() const {
  if (has_password(options_) && PQconnectionUsedPassword(connection_.get()) != 0) return;
  if (!pg::call(superuser)) fail_without_password();
}

void Connection::fail_unreachable() const {
  const std::string cause = PQerrorMessage(connection_.get());
  throw Unreachable(cause.substr(0, cause.find_last_not_of('\n') + 1));
}

void Connection::send(const std::string& sql, const Values& parameters, Format format) {
  std::vector<const char*> values;
  for (const auto& value : parameters) values.push_back(value ? value->c_str() : nullptr);
  const int is_sent =
      parameters.empty() && format == Format::Text
          ? PQsendQuery(connection_.get(), sql.c_str())
          : PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                              nullptr, values.data(), nullptr, nullptr, std::to_underlying(format));
  if (is_sent == 0) fail_unreachable();
}

void Connection::await_result(Patience& patience) {
  while (PQisBusy(connection_.get()) != 0) {
    if (patience.passes_cancel_on && QueryCancelPending != 0) {
      QueryCancelPending = 0;
      patience.deadline = patience.deadline.value_or(Clock::now() + timeout_);
      cancel(*patience.deadline);
    }
    const int unsent = PQflush(connection_.get());
    if (unsent < 0 || PQsocket(connection_.get()) < 0) fail_unreachable();
    if (PQisBusy(connection_.get()) == 0) return;  // flushing also reads
    await_socket(PQsocket(connection_.get()),
                 WL_SOCKET_READABLE | (unsent > 0 ? WL_SOCKET_WRITEABLE : 0), patience.deadline);
    if (PQconsumeInput(connection_.get()) == 0) fail_unreachable();
  }
}

Rows Connection::receive(Patience patience) {
  Rows rows;
  std::optional<Report> failure;
  for (;;) {
    await_result(patience);
    const Result result(PQgetResult(connection_.get()), PQclear);
    if (!result) break;
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_TUPLES_OK) {
      append_rows(rows, result.get());
    } else if (status != PGRES_COMMAND_OK && status != PGRES_EMPTY_QUERY &&
               !failure.emplace(result.get()).is_ordinary_error()) {
      fail_unreachable();
    }
  }
  for (const auto& pass_on : std::exchange(notices_, {})) pass_on();
  if (failure) failure->raise(options_.at("user"));
  return rows;
}

void Connection::cancel(Clock::time_point deadline) {
  const std::unique_ptr<PGcancelConn, decltype(&PQcancelFinish)> request(
      PQcancelCreate(connection_.get()), PQcancelFinish);
  if (PQcancelStart(request.get()) == 0) return;
  poll_until_done([&] { return PQcancelPoll(request.get()); },
                  [&] { return PQcancelSocket(request.get()); }, deadline);
}

Rows Connection::run(const std::string& sql, const Values& parameters, Format format) {
  send(sql, parameters, format);
  return receive({is_unattended ? std::optional(Clock::now() + timeout_) : std::nullopt});
}

Rows Connection::run_promptly(const std::string& sql, const Values& parameters) {
  send(sql, parameters, Format::Text);
  return receive({Clock::now() + timeout_});
}

void Connection::run_to_the_end(const std::string& sql) {
  send(sql, {}, Format::Text);
  receive({.passes_cancel_on = true});
}

bool Connection::try_to_run(const std::string& sql) try {
  const auto deadline = Clock::now() + kLongestAbort;
  Patience patience{deadline};
  if (PQtransactionStatus(connection_.get()) == PQTRANS_ACTIVE) {
    cancel(deadline);
    do {
      await_result(patience);
    } while (Result(PQgetResult(connection_.get()), PQclear));
  }
  notices_.clear();
  send(sql, {}, Format::Text);
  receive(patience);
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace tarn::node
