// tarn serve: the catalog's REST API and web page.
#include "common/command.h"

#include <cstdio>

#include "common/authority.h"
#include "db/target.h"
#include "serve/api.h"
#include "serve/listener.h"
#include "serve/origin.h"

namespace tarn::cli::serve {
namespace {

struct Flags {
  db::Target target;
  std::string listen = "127.0.0.1:8585";
  std::vector<std::string> allowed_hosts;
  std::string certificate;
  std::string key;
  bool insecure = false;
  int max_connections = 16;
  int max_body_kb = 1024;
  int timeout = 30;
} flags;

Authority listen_address() {
  const auto address = Authority::parse(flags.listen);
  if (!address || !address->port) {
    throw Fatal(Exit::kUsage, "--listen must be ADDRESS:PORT, such as 127.0.0.1:8585");
  }
  if (flags.certificate.empty() != flags.key.empty()) {
    throw Fatal(Exit::kUsage, "--tls-cert and --tls-key go together");
  }
  if (!address->is_loopback() && flags.certificate.empty()) {
    const std::string risk = "on " + address->host + ", passwords cross the network in the clear";
    if (!flags.insecure) {
      throw Fatal(Exit::kUsage, risk + "; give --tls-cert and --tls-key, or --insecure");
    }
    std::fprintf(stderr, "tarn: warning: %s\n", risk.c_str());
  }
  return *address;
}

std::set<std::string> allowed_hosts(const Authority& own) {
  std::set<std::string> hosts = {own.host};
  for (const std::string& name : flags.allowed_hosts) {
    const auto authority = Authority::parse(name);
    if (!authority || authority->port) {
      throw Fatal(Exit::kUsage, "--allow-host takes a name or an address, without a port");
    }
    hosts.insert(authority->host);
  }
  return hosts;
}

Exit run() {
  const Authority address = listen_address();
  std::set<std::string> hosts = allowed_hosts(address);
  const std::chrono::seconds timeout(flags.timeout);
  const Api api(db::PasswordLogin(flags.target, timeout), std::move(hosts), timeout);
  const auto announce = [&](int port) {
    const char* scheme = flags.certificate.empty() ? "http" : "https";
    std::printf("Listening on %s://%s:%d\n", scheme, address.host.c_str(), port);
    std::fflush(stdout);
  };
  listen({.address = address.address(),
          .port = *address.port,
          .certificate = flags.certificate,
          .key = flags.key,
          .max_connections = flags.max_connections,
          .max_body_bytes = static_cast<size_t>(flags.max_body_kb) * 1024,
          .timeout = timeout,
          .default_headers = security_headers()},
         announce, [&](Request request) { return api.handle(std::move(request)); });
  return Exit::kOk;
}

const Registration kRegistration({
    .name = "serve",
    .summary = "Serve the data catalog's REST API and web page",
    .options = flags.target.options_and({
        {"--listen", "ADDRESS:PORT", "Where to listen; port 0 takes a free one", &flags.listen},
        {"--allow-host", "NAME", "A further name that callers use", &flags.allowed_hosts},
        {"--tls-cert", "FILE", "Speak HTTPS, with this PEM certificate chain", &flags.certificate},
        {"--tls-key", "FILE", "The certificate's private key", &flags.key},
        {"--insecure", "", "Allow plain HTTP beyond loopback", &flags.insecure},
        {"--max-connections", "N", "How many requests are served at once",
         BoundedInt{&flags.max_connections, 1, 1000}},
        {"--max-body", "KB", "The size of the largest request body",
         BoundedInt{&flags.max_body_kb, 1, 1024 * 1024}},
        {"--timeout", "SECONDS", "The time that a request's statement may take",
         BoundedInt{&flags.timeout, 1, 86'400}},
    }),
    .run = run,
});

}  // namespace
}  // namespace tarn::cli::serve
