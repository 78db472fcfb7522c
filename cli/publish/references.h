// What a table refers to, and so must be on the server before it: its parents, tags and owners.
// Each is asked about once.
#pragma once

#include <map>
#include <set>
#include <string>

#include "publish/server.h"

namespace tarn::cli::publish {

class References {
 public:
  explicit References(Server& server) : server_(server) {}

  // A service that exists is left as it is, with whatever login it has been given there.
  void put_service_and_database(const Json& entity, const Json& connection_config);
  // Returns the schema's FQN.
  std::string put_schema(const Json& entity);
  // Of the table and of its columns.
  void put_tags(const Json& entity);
  // The server's references to the owners that it knows.
  [[nodiscard]] Json find_owners(const Json& entity);

 private:
  void put_tag(const std::string& fqn);

  Server& server_;
  std::set<std::string> schemas_;
  std::set<std::string> classifications_;
  std::set<std::string> tags_;
  std::map<std::string, std::optional<Json>> owners_;  // by path
};

}  // namespace tarn::cli::publish
