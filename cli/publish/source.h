// Reads what the caller sees of the catalog, in dialect 1.x.
//
// Each call is a transaction of its own, so that a slow server holds back no vacuum and no DDL.
#pragma once

#include <string>
#include <vector>

#include "common/json.h"
#include "db/connection.h"

namespace tarn::cli::publish {

struct Listed {
  std::string id;
  std::string name;  // for messages
  bool deleted;
};

struct SourceTable {
  Json entity;        // without samples and the profiles of columns
  db::Value profile;  // a createTableProfile, as text that keeps its numbers exact
};

struct DailyUsage {
  std::string date;
  long long count;
  db::Value column_joins;
};

class Source {
 public:
  // Throws Fatal if the database has no catalog.
  explicit Source(db::Connection connection);

  // A postgresConnection, without any secret.
  [[nodiscard]] Json connection_config() const;

  [[nodiscard]] std::vector<Listed> list();
  // Nothing if the table has gone since it was listed.
  [[nodiscard]] std::optional<SourceTable> table(const std::string& id);
  [[nodiscard]] db::Value samples(const std::string& id);
  // Oldest first.
  [[nodiscard]] std::vector<DailyUsage> usage(const std::string& id);
  // The ids of the tables that this one is made of.
  [[nodiscard]] std::vector<std::string> upstream(const std::string& id);
  // The FQN of a deleted entity, unless a table has that name now, even one that is invisible.
  [[nodiscard]] db::Value vacated_name(const std::string& id);

 private:
  db::Connection db_;
};

}  // namespace tarn::cli::publish
