// Foreign servers and user mappings, in which Tarn keeps what must stay secret.
#pragma once

#include "pg/server.h"

extern "C" {
#include <foreign/foreign.h>
}

namespace tarn::catalog {

using ServerOptions = std::vector<std::pair<std::string, std::string>>;

struct OwnServer {
  const char* name;
  const char* wrapper;

  // Null if there is none.
  [[nodiscard]] const ForeignServer* find() const;

  // These need a superuser. They use no SQL text for the options, which an error would quote.
  void create(const char* type, const ServerOptions& options) const;
  void map(Oid role, const ServerOptions& options) const;
  void drop() const;
};

[[nodiscard]] ServerOptions read_options(const List* options);

}  // namespace tarn::catalog
