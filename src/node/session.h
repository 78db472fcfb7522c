// A node's transaction on the catalog server, one for each login in use.
//
// It begins with the first request of a local transaction, has one snapshot throughout, follows the
// local savepoints, and commits just before the local transaction does.
#pragma once

#include "node/connection.h"
#include "node/listing.h"
#include "node/wire.h"
#include "pg/moment.h"

namespace tarn::node {

class Session {
 public:
  // Both are the current role's. The reference is good until the transaction ends.
  [[nodiscard]] static Session& for_reading();
  [[nodiscard]] static Session& for_changing();

  Rows run(const std::string& sql, const Values& parameters = {}, Format format = Format::Text);

  // Calls a function of schema metastore that returns a message, in pieces.
  [[nodiscard]] std::string request(const char* function, const Values& arguments);

  // Lists a table once in a transaction, unless that changes something.
  [[nodiscard]] std::shared_ptr<const Listing> list(const std::string& table_id,
                                                    std::optional<Moment> moment);

  // First of all, so that they run after every other check that could fail the commit.
  static void install_callbacks();

 private:
  static constexpr int kNever = INT_MAX;

  static void on_transaction(XactEvent event);
  static void on_subtransaction(SubXactEvent event, SubTransactionId /*subtransaction*/,
                                SubTransactionId /*parent*/, void* /*argument*/);
  static void on_file_error(const Error& error);

  [[nodiscard]] bool has_changes() const { return changed_at_ != kNever; }
  void require_connection() const;
  void begin(const catalog::LoginOptions& options);
  void steer(const std::string& sql);
  void steer_or_disconnect(const std::string& sql);
  void release_savepoint(int level);
  void roll_back_savepoint(int level);
  void commit();
  void end();

  std::unique_ptr<Connection> connection_;
  ListingDecoder decoder_;
  std::map<Values, std::shared_ptr<const Listing>> listings_;
  // These three are nesting levels of the local transaction.
  int depth_ = 0;            // the innermost that the catalog server has; 0 between transactions
  int used_at_ = kNever;     // the outermost that relies on the snapshot
  int changed_at_ = kNever;  // the outermost with changes
};

}  // namespace tarn::node
