#include "server/cluster.h"

#include <arpa/inet.h>
#include <openssl/rand.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "base/text.h"
#include "common/command.h"
#include "common/encoding.h"
#include "db/extension.h"
#include "db/target.h"
#include "server/process.h"

namespace tarn::cli::server {
namespace {

constexpr const char* kStartSettings = "tarn-up.conf";
constexpr const char* kPatience = "--timeout=600";  // recovery and checkpoints can be long
constexpr int kLastPort = 65535;

std::string in_data(const std::string& name) { return std::string(Home::kData) + "/" + name; }

std::string random_password() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    throw Fatal(Exit::kFailed, "the system gives no random numbers");
  }
  constexpr std::string_view kDigits = "0123456789abcdef";
  return join(bytes, "", [&](unsigned char byte) {
    return std::string{kDigits[byte / 16], kDigits[byte % 16]};
  });
}

// The port itself, or for 0 one that the system chooses. Nothing if it is taken.
std::optional<int> try_port(int port) {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);  // as the server will
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  inet_pton(AF_INET, kHost, &address.sin_addr);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const bool is_free =
      probe >= 0 && bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  return is_free ? std::optional<int>(ntohs(address.sin_port)) : std::nullopt;
}

std::string setting_line(const std::string& name, const std::string& value) {
  return name + " = " + enclose(join(split(value, '\\'), "\\\\"), '\'') + "\n";
}

// After a reboot the number may be another program's, and a killed server may stay a zombie.
bool is_postgres(const std::string& pid) {
  std::string number;
  std::string name;
  std::string state;
  std::ifstream("/proc/" + pid + "/stat") >> number >> name >> state;
  return name == "(postgres)" && state != "Z";
}

}  // namespace

bool Cluster::exists() const { return std::filesystem::exists(home_.path() / Home::kData); }

void Cluster::create() const {
  const std::string draft = std::string(Home::kData) + ".new";
  std::filesystem::remove_all(home_.path() / draft);
  home_.write(Home::kPassword, random_password() + "\n");
  // The builtin locale is on every system, and its order is the one that the engine sorts by.
  run_program("initdb",
              {"--pgdata", draft, "--username", kSuperuser, "--pwfile", Home::kPassword,
               "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--locale-provider=builtin",
               "--builtin-locale=C.UTF-8", "--no-instructions"});
  const std::string configuration = draft + "/postgresql.conf";
  home_.write(configuration, home_.read(configuration).value() +
                                 setting_line("shared_preload_libraries", "tarn") +
                                 setting_line("listen_addresses", kHost) +
                                 setting_line("unix_socket_directories", "") +
                                 setting_line("include_if_exists", kStartSettings));
  std::filesystem::rename(home_.path() / draft, home_.path() / Home::kData);
}

std::optional<int> Cluster::running_port() const {
  const auto lines = split(home_.read(in_data("postmaster.pid")).value_or(""), '\n');
  if (lines.size() < 4 || !is_postgres(lines[0])) return std::nullopt;
  // A copy of a running server's folder names the original.
  std::error_code missing;
  if (!std::filesystem::equivalent(lines[1], home_.path() / Home::kData, missing)) {
    return std::nullopt;
  }
  return parse_int(lines[3], 1, kLastPort);
}

int Cluster::start(int port, const std::map<std::string, std::string>& settings) const {
  const int last = parse_int(first_line(Home::kPort), 1, kLastPort).value_or(0);
  std::optional<int> taken = try_port(port != 0 ? port : last);
  if (!taken && port == 0) taken = try_port(0);
  if (!taken) throw Fatal(Exit::kFailed, "port " + std::to_string(port) + " is not free");
  const std::string number = std::to_string(*taken);
  home_.write(Home::kPort, number + "\n");
  home_.write(Home::kPassfile, join(std::array<std::string, 5>{kHost, number, "*", kSuperuser,
                                                               first_line(Home::kPassword)},
                                    ":") +
                                   "\n");
  home_.write(in_data(kStartSettings), join(settings, "", [](const auto& setting) {
                return setting_line(setting.first, setting.second);
              }));

  std::error_code no_log;
  const auto log_size = std::filesystem::file_size(home_.path() / Home::kLog, no_log);
  try {
    run_program("pg_ctl", {"start", "--pgdata", Home::kData, "--log", Home::kLog, "--silent",
                           "--options=-p " + number, kPatience});
  } catch (const Fatal& failure) {
    const std::string log = home_.read(Home::kLog).value_or("");
    throw Fatal(Exit::kFailed, std::string(failure.what()) + "\n" +
                                   log.substr(no_log ? 0 : std::min(log_size, log.size())));
  }
  return *taken;
}

void Cluster::prepare_database(int port) const {
  setenv("PGPASSFILE", (home_.path() / Home::kPassfile).c_str(), 1);
  db::Target target{
      .dbname = "postgres", .host = kHost, .port = std::to_string(port), .user = kSuperuser};
  db::Connection server = target.connect();
  if (!server.value("SELECT oid FROM pg_database WHERE datname = $1", {kDatabase})) {
    server.execute(std::string("CREATE DATABASE ") + kDatabase);
  }
  target.dbname = kDatabase;
  db::Connection database = target.connect();
  if (!db::has_extension(database)) database.execute("CREATE EXTENSION tarn");
}

void Cluster::stop() const {
  run_program("pg_ctl", {"stop", "--pgdata", Home::kData, "--mode=fast", "--silent", kPatience});
}

std::string Cluster::first_line(const char* file) const {
  return split(home_.read(file).value_or(""), '\n').front();
}

}  // namespace tarn::cli::server
