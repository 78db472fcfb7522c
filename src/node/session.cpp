#include "node/session.h"

extern "C" {
#include <access/parallel.h>
#include <pgtime.h>
#include <storage/proc.h>
}

#include "node/remote_commit.h"
#include "pg/shortcuts.h"

namespace tarn::node {
namespace {

// Never destroyed: they need a living server.
std::map<catalog::LoginOptions, Session>& sessions() {
  static auto* const all = new std::map<catalog::LoginOptions, Session>;
  return *all;
}

// So that a transaction that uses no catalog server pays for one test.
bool is_any_in_use = false;

// Arguments must read there as they would here, and results here as they were meant there.
std::string local_settings() {
  constexpr std::array kDateOrders{"YMD", "DMY", "MDY"};
  return fmt(
      "SET LOCAL TimeZone = {}; SET LOCAL DateStyle = 'ISO, {}'; SET LOCAL IntervalStyle = "
      "postgres; SET LOCAL extra_float_digits = 1;{}",
      pg::call(quote_literal_cstr, pg_get_timezone_name(session_timezone)),
      kDateOrders.at(DateOrder),
      LockTimeout > 0 ? fmt("SET LOCAL lock_timeout = {};", LockTimeout) : "");
}

}  // namespace

Session& Session::for_reading() {
  if (IsParallelWorker()) {  // it would have a snapshot of its own
    throw Error(sqlstate::kFeatureNotSupported, "a parallel worker cannot use the catalog server",
                {}, "Mark the function that does so PARALLEL RESTRICTED.");
  }
  const catalog::LoginOptions login = catalog::find_login();
  Session& session = sessions()[login];
  is_any_in_use = true;
  if (session.depth_ == 0) session.begin(login);
  session.require_connection();
  session.connection_->require_own_credentials();  // roles can share a login
  session.used_at_ = std::min(session.used_at_, GetCurrentTransactionNestLevel());
  return session;
}

Session& Session::for_changing() {
  Session& session = for_reading();
  for (const Session& other : sessions() | std::views::values) {
    if (&other == &session || !other.has_changes()) continue;
    throw Error(sqlstate::kFeatureNotSupported,
                "one transaction cannot change the catalog server as two roles",
                "One could commit and the other fail.");
  }
  session.changed_at_ = std::min(session.changed_at_, GetCurrentTransactionNestLevel());
  session.listings_.clear();
  session.run(local_settings());
  return session;
}

void Session::require_connection() const {
  if (!connection_) throw Unreachable("The connection was lost earlier in this transaction.");
}

void Session::begin(const catalog::LoginOptions& options) {
  // While the node scans, its transaction there is idle.
  const std::string sql =
      fmt("BEGIN ISOLATION LEVEL {}; SET LOCAL idle_in_transaction_session_timeout = 0; "
          "SET LOCAL tarn.as_of = ''; {}",
          IsolationIsSerializable() ? "SERIALIZABLE" : "REPEATABLE READ", local_settings());
  try {
    if (connection_) steer(sql);
  } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch): it may have restarted since
  }
  if (!connection_) {
    decoder_ = {};
    connection_ = std::make_unique<Connection>(options);
    steer(sql);
  }
  depth_ = 1;
}

// If this fails or is interrupted, nobody knows which savepoints there are.
void Session::steer(const std::string& sql) {
  std::unique_ptr<Connection> connection = std::move(connection_);
  connection->run_promptly(sql);
  connection_ = std::move(connection);
}

// For where no error may be raised. Without the connection, the catalog server rolls back too.
void Session::steer_or_disconnect(const std::string& sql) {
  std::unique_ptr<Connection> connection = std::move(connection_);
  if (connection && connection->try_to_run(sql)) connection_ = std::move(connection);
}

Rows Session::run(const std::string& sql, const Values& parameters, Format format) {
  require_connection();
  for (; depth_ < GetCurrentTransactionNestLevel(); ++depth_)
    steer(fmt("SAVEPOINT s{}", depth_ + 1));
  try {
    return connection_->run(sql, parameters, format);
  } catch (const Unreachable&) {
    connection_.reset();
    throw;
  }
}

std::string Session::request(const char* function, const Values& arguments) {
  const auto parameter = [](size_t index) { return fmt("${}", index + 1); };
  const std::string sql = fmt("SELECT metastore.{}({})", function,
                              join(std::views::iota(0UZ, arguments.size()), ", ", parameter));
  std::string message;
  for (const Values& piece : run(sql, arguments, Format::Binary)) message += piece.at(0).value();
  return message;
}

std::shared_ptr<const Listing> Session::list(const std::string& table_id,
                                             std::optional<Moment> moment) {
  const Values key{table_id, moment && moment->kind == Moment::Kind::Time ? "t" : "f",
                   moment.transform([](Moment it) { return std::to_string(it.value); })};
  if (const auto found = listings_.find(key); found != listings_.end()) return found->second;
  Values arguments = key;
  arguments.emplace_back(decoder_.token_of(table_id));
  Listing listing = decoder_.decode(table_id, request("node_list", arguments));
  return listings_[key] = std::make_shared<const Listing>(std::move(listing));
}

void Session::release_savepoint(int level) {
  if (depth_ >= level && connection_) steer(fmt("RELEASE s{}", level));
  depth_ = std::min(depth_, level - 1);
  if (used_at_ == level) --used_at_;
  if (changed_at_ == level) --changed_at_;
}

void Session::roll_back_savepoint(int level) {
  if (depth_ >= level) {
    listings_.clear();
    steer_or_disconnect(fmt("ROLLBACK TO s{0}; RELEASE s{0}", level));
    depth_ = level - 1;
  }
  if (changed_at_ >= level) changed_at_ = kNever;
  if (used_at_ < level) return;
  // Nothing that is left has seen the snapshot, so a new connection will do as well.
  if (!connection_) end();
  if (depth_ > 0) used_at_ = level - 1;
}

void Session::commit() {
  depth_ = 0;  // whatever comes of it, the transaction there is over
  // A serializable reader can still fail here.
  if (has_changes() || IsolationIsSerializable()) {
    require_connection();
    std::unique_ptr<Connection> connection = std::move(connection_);
    if (commit_remotely(*connection)) connection_ = std::move(connection);
  } else {
    steer_or_disconnect("COMMIT");
  }
}

void Session::end() {
  if (depth_ > 0) steer_or_disconnect("ROLLBACK");
  listings_.clear();
  depth_ = 0;
  used_at_ = changed_at_ = kNever;
}

void Session::on_transaction(XactEvent event) {
  if (!is_any_in_use) return;
  pg::entry([&] {
    switch (event) {
      case XACT_EVENT_PRE_COMMIT:
        for (const bool those_with_changes : {false, true}) {
          for (Session& session : sessions() | std::views::values) {
            if (session.depth_ > 0 && session.has_changes() == those_with_changes) session.commit();
          }
        }
        break;
      case XACT_EVENT_PRE_PREPARE:
        throw Error(sqlstate::kFeatureNotSupported,
                    "cannot PREPARE a transaction that has used the catalog server");
      case XACT_EVENT_COMMIT:
      case XACT_EVENT_ABORT:
        // Only the connections in use are kept: the mapping of another can be gone.
        std::erase_if(sessions(), [](auto& entry) {
          const bool was_used = entry.second.used_at_ != kNever;
          entry.second.end();
          return !was_used;
        });
        is_any_in_use = false;
        break;
      default:
        break;
    }
  });
}

void Session::on_subtransaction(SubXactEvent event, SubTransactionId /*subtransaction*/,
                                SubTransactionId /*parent*/, void* /*argument*/) {
  if (!is_any_in_use) return;
  pg::entry([&] {
    const int level = GetCurrentTransactionNestLevel();
    for (Session& session : sessions() | std::views::values) {
      if (event == SUBXACT_EVENT_PRE_COMMIT_SUB) session.release_savepoint(level);
      if (event == SUBXACT_EVENT_ABORT_SUB) session.roll_back_savepoint(level);
    }
  });
}

// Only its transaction there keeps the files that a node reads and writes from being removed.
void Session::on_file_error(const Error& error) {
  for (Session& session : sessions() | std::views::values) {
    if (session.depth_ == 0) continue;
    session.steer_or_disconnect("");  // answered even in a failed transaction
    if (session.connection_) continue;
    throw Unreachable(fmt("The connection was lost, and with it the hold on the files: {}.{}{}",
                          error.what(), error.detail().empty() ? "" : "\n", error.detail()));
  }
}

void Session::install_callbacks() {
  pg::throw_cause_of_file_error = on_file_error;
  pg::on_transaction(on_transaction);
  RegisterSubXactCallback(on_subtransaction, nullptr);
}

}  // namespace tarn::node
