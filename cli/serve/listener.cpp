// The only file that includes cpp-httplib, which is slow to compile.
#include "serve/listener.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 128
#include <httplib.h>

#include <csignal>

#include "base/text.h"
#include "common/command.h"
#include "serve/deadline.h"

namespace tarn::cli::serve {
namespace {

using namespace std::chrono_literals;

constexpr auto kTimeForHeaders = 10s;
constexpr size_t kWaitingPerConnection = 8;

// One host can have all the addresses of a /64.
std::string network_of(const std::string& address) {
  in6_addr binary{};
  if (inet_pton(AF_INET6, address.c_str(), &binary) != 1 || IN6_IS_ADDR_V4MAPPED(&binary))
    return address;
  std::fill(std::begin(binary.s6_addr) + 8, std::end(binary.s6_addr), 0);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, &binary, text.data(), text.size());
}

Request request_from(const httplib::Request& from, bool tls) {
  Request request{.method = from.method == "HEAD" ? "GET" : from.method,
                  .path = from.target.substr(0, from.target.find('?')),
                  .query = {from.params.begin(), from.params.end()},
                  .body = from.body,
                  .scheme = tls ? "https" : "http",
                  .address = network_of(from.remote_addr)};
  for (const auto& [name, value] : from.headers) {
    // Joined, a repeated Host, Origin or Authorization fails its check.
    const auto [field, is_new] = request.headers.emplace(ascii_lower(name), value);
    if (!is_new) field->second += ", " + value;
  }
  return request;
}

void fill(httplib::Response& to, Response from) {
  to.status = from.status;
  for (const auto& [name, value] : from.headers) {
    to.headers.erase(name);
    to.set_header(name, value);
  }
  if (!from.body.empty()) to.set_content(std::move(from.body), from.content_type);
}

// Serves one request on each connection. Next to a login to PostgreSQL a connection costs little,
// and so no idle client holds a thread.
class Server final : public httplib::Server {
 public:
  Server(const ListenerSettings& settings, const std::function<Response(Request)>& handle)
      : timeout_(settings.timeout) {
    if (!settings.certificate.empty()) load_certificate(settings.certificate, settings.key);
    new_task_queue = [threads = static_cast<size_t>(settings.max_connections)] {
      return new httplib::ThreadPool(threads, threads, threads * kWaitingPerConnection);
    };
    // The default, SO_REUSEPORT, would let two servers share a port unawares.
    set_socket_options(
        [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_payload_max_length(settings.max_body_bytes);
    set_default_headers({settings.default_headers.begin(), settings.default_headers.end()});
    set_error_handler([](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return HandlerResponse::Unhandled;
      fill(response, error_response(response.status, httplib::status_message(response.status)));
      return HandlerResponse::Handled;
    });
    const Handler all = [this, handle](const httplib::Request& from, httplib::Response& to) {
      fill(to, handle(request_from(from, tls_ != nullptr)));
    };
    Get("/", all).Post("/", all).Put("/", all).Patch("/", all).Delete("/", all).Options("/", all);
  }

 private:
  void load_certificate(const std::string& certificate, const std::string& key) {
    tls_.reset(httplib::tls::create_server_context());
    if (!tls_ || !httplib::tls::set_server_cert_file(tls_.get(), certificate.c_str(), key.c_str(),
                                                     nullptr)) {
      throw Fatal(Exit::kUsage, "cannot use the certificate " + certificate + " with the key " +
                                    key + ": " +
                                    httplib::tls::error_string(httplib::tls::get_error()));
    }
  }

  // Replaces the library's own, which has no limit on a connection's whole time.
  bool process_and_close_socket(int socket) override {
    const httplib::detail::scope_exit close([socket] {
      httplib::detail::shutdown_socket(socket);
      httplib::detail::close_socket(socket);
    });
    const auto time_for_headers = std::min(timeout_, kTimeForHeaders);
    Deadline deadline(socket, time_for_headers);
    // Browsers open connections ahead of need. This wait ends when the server stops.
    if (!httplib::detail::keep_alive(svr_sock_, socket, time_for_headers.count())) return false;
    const time_t seconds = timeout_.count();
    if (!tls_) {
      httplib::detail::SocketStream stream(socket, seconds, 0, seconds, 0);
      return serve(stream, deadline);
    }
    const std::unique_ptr<void, void (*)(void*)> session(
        httplib::tls::create_session(tls_.get(), socket), httplib::tls::free_session);
    httplib::tls::TlsError error;
    if (!session || !httplib::tls::accept_nonblocking(session.get(), socket, seconds, 0, &error)) {
      return false;
    }
    httplib::detail::SSLSocketStream stream(socket, session.get(), seconds, 0, seconds, 0);
    const bool served = serve(stream, deadline);
    httplib::tls::shutdown(session.get(), served);
    return served;
  }

  bool serve(httplib::Stream& stream, Deadline& deadline) {
    bool closed = false;
    std::string address;
    int port = 0;
    stream.get_remote_ip_and_port(address, port);
    return process_request(
        stream, address, port, "", 0, true, closed, [&](httplib::Request& request) {
          deadline.extend_to(3 * timeout_);  // for the body, the transaction and the answer
          request.path = "/";  // decoded, it has lost the difference between / and %2F
          request.ranges.clear();
        });
  }

  std::chrono::seconds timeout_;
  std::unique_ptr<void, void (*)(void*)> tls_{nullptr, httplib::tls::free_context};
};

int bind(Server& server, const std::string& address, int port) {
  errno = 0;
  if (port == 0) {
    if (const int chosen = server.bind_to_any_port(address); chosen > 0) return chosen;
  } else if (server.bind_to_port(address, port)) {
    return port;
  }
  const std::string cause = errno ? std::strerror(errno) : "no such address";
  throw Fatal(Exit::kFailed,
              "cannot listen on " + address + ", port " + std::to_string(port) + ": " + cause);
}

}  // namespace

void listen(const ListenerSettings& settings, const std::function<void(int)>& ready,
            const std::function<Response(Request)>& handle) {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);  // new threads inherit this

  Server server(settings, handle);
  const int port = bind(server, settings.address, settings.port);
  std::atomic<bool> failed = false;
  const std::jthread acceptor([&] {
    failed = !server.listen_after_bind();
    if (failed) kill(getpid(), SIGTERM);
  });
  server.wait_until_ready();
  ready(port);
  int signal = 0;
  sigwait(&stop_signals, &signal);
  if (failed) throw Fatal(Exit::kFailed, "cannot accept connections any more");
  server.stop();
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);  // a second signal does not wait
}

}  // namespace tarn::cli::serve
