// tarn up: starts a private server, and prints the variables that lead to it.
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/text.h"
#include "common/command.h"
#include "common/encoding.h"
#include "server/cluster.h"
#include "server/process.h"

namespace tarn::cli::server {
namespace {

struct UpFlags {
  std::string folder;
  int port = 0;
  std::vector<std::string> settings;
} up_flags;

std::map<std::string, std::string> parse_settings() {
  std::map<std::string, std::string> settings;
  for (const std::string& given : up_flags.settings) {
    const size_t equals = given.find('=');
    const std::string name = ascii_lower(given.substr(0, equals));
    const bool is_name =
        !name.empty() && !name.starts_with("include") &&
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
    if (equals == std::string::npos || !is_name || printable(given) != given) {
      throw Fatal(Exit::kUsage, "--set takes NAME=VALUE, not " + printable(given));
    }
    if (name == "port") throw Fatal(Exit::kUsage, "give the port with --port");
    settings[name] = given.substr(equals + 1);
  }
  return settings;
}

std::string shell_word(const std::string& text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-";
  if (text.find_first_not_of(kPlain) == std::string::npos) return text;
  return "'" + join(split(text, '\''), R"('\'')") + "'";
}

void print_variables(const Home& home, int port, const std::vector<std::string>& inherited) {
  // These would win over the ones below, or ask for what the server lacks.
  for (const char* name : {"PGSERVICE", "PGHOSTADDR", "PGPASSWORD", "PGSSLMODE"}) {
    if (std::ranges::contains(inherited, name)) std::cout << "unset " << name << '\n';
  }
  std::cout << "export PGHOST=" << kHost << " PGPORT=" << port << " PGUSER=" << kSuperuser
            << " PGDATABASE=" << kDatabase
            << " PGPASSFILE=" << shell_word(home.path() / Home::kPassfile) << '\n';
}

Exit run_up() {
  const auto settings = parse_settings();
  const std::vector<std::string> inherited = forget_pg_variables();
  const Home home(up_flags.folder, Home::IfNew::kCreate);
  const Cluster cluster(home);
  const std::string argument = up_flags.folder.empty() ? "" : " " + shell_word(home.path());

  const std::optional<int> running = cluster.running_port();
  if (running && (!settings.empty() || (up_flags.port != 0 && up_flags.port != *running))) {
    throw Fatal(Exit::kFailed, "the server is running; to change its port or settings, first run " +
                                   ("`tarn down" + argument + "`"));
  }
  if (!cluster.exists()) {
    std::cerr << "Making a server in " << home.path().string() << ".\n";
    cluster.create();
  }
  const int port = running ? *running : cluster.start(up_flags.port, settings);
  cluster.prepare_database(port);

  if (!running && home.has_access_of_root()) {
    std::cerr << "tarn: warning: started by root, the server can read and write root's files\n";
  }
  std::cerr << "The server " << (running ? "was already" : "is") << " running on " << kHost << ':'
            << port << ". Stop it with `tarn down" << argument << "`.\nThe password of "
            << kSuperuser << " is in " << (home.path() / Home::kPassword).string() << ".\n";
  if (isatty(STDOUT_FILENO) != 0) {
    std::cerr << "To point psql and tarn at it, run this line, or: eval \"$(tarn up" << argument
              << ")\"\n\n";
  }
  print_variables(home, port, inherited);
  return Exit::kOk;
}

const Registration kUp({
    .name = "up",
    .summary = "Start a private PostgreSQL server with Tarn ready",
    .options =
        {
            {"DIR", "", "The server's folder; by default ~/.local/share/tarn", &up_flags.folder},
            {"-p,--port", "PORT", "Its port on loopback; 0 takes the last one, or any free one",
             BoundedInt{&up_flags.port, 0, 65535}},
            {"--set", "NAME=VALUE", "A setting of PostgreSQL's, for this start",
             &up_flags.settings},
        },
    .run = run_up,
});

}  // namespace
}  // namespace tarn::cli::server
