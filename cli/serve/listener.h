// The HTTP server: sockets, TLS, threads and the limits on them.
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "serve/http.h"

namespace tarn::cli::serve {

struct ListenerSettings {
  std::string address;
  int port;                 // 0 takes a free one
  std::string certificate;  // with `key`, turns TLS on
  std::string key;
  int max_connections;
  size_t max_body_bytes;
  std::chrono::seconds timeout;
  Fields default_headers;
};

// Calls `ready` with the port, then `handle` on several threads. After SIGINT or SIGTERM it
// finishes the requests that it has begun, and returns. Throws Fatal if it cannot listen.
void listen(const ListenerSettings& settings, const std::function<void(int)>& ready,
            const std::function<Response(Request)>& handle);

}  // namespace tarn::cli::serve
