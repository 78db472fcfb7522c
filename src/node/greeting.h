// What a catalog server says of itself to each new connection.
#pragma once

#include "pg/server.h"

namespace tarn::node {

struct Greeting {
  std::string versions;  // first, and in this form for good: the rest depends on it
  std::string encoding;
  bool is_node = false;
  std::string database;  // tells one running database from every other
  std::string history;   // while it stays the same, so does the meaning of a transaction id

  [[nodiscard]] static Greeting own();
  // Throws unless this database can be a node of the one that sent it, or is that one.
  [[nodiscard]] static Greeting accept(std::string_view bytes);

  void fields(this auto& self, auto& wire) {
    wire(self.versions, self.encoding, self.is_node, self.database, self.history);
  }
};

}  // namespace tarn::node
