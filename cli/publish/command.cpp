// tarn publish: copies the catalog to an OpenMetadata 1.x server.
#include "common/command.h"

#include <cstdio>
#include <cstdlib>

#include "common/authority.h"
#include "db/target.h"
#include "publish/dry_run.h"
#include "publish/http_server.h"
#include "publish/publisher.h"

namespace tarn::cli::publish {
namespace {

struct Flags {
  db::Target target;
  std::string server;
  std::string ca_file;
  bool samples = false;
  bool dry_run = false;
  int timeout = 60;
} flags;

std::string token() {
  const char* value = std::getenv("OPENMETADATA_TOKEN");
  std::string token = value ? value : "";
  if (printable(token) != token) {
    throw Fatal(Exit::kUsage, "OPENMETADATA_TOKEN holds a line break or another control character");
  }
  return token;
}

HttpSettings http_settings() {
  std::string url = flags.server;
  const bool plain = url.starts_with("http://");
  const std::string rest =
      plain || url.starts_with("https://") ? url.substr(url.find('/') + 2) : "";
  const auto authority = Authority::parse(rest.substr(0, rest.find('/')));
  if (!authority || rest.find_first_of("?# ") != std::string::npos) {
    throw Fatal(Exit::kUsage, "--server must be a URL such as https://host:8585, with no login");
  }
  // OpenMetadata's own tools are given the URL of /api.
  for (const std::string_view suffix : {"/", "/api/v1", "/api"}) {
    if (url.ends_with(suffix) && url.size() - suffix.size() > url.find('/') + 1) {
      url.resize(url.size() - suffix.size());
    }
  }
  HttpSettings settings{url + "/api/v1", token(), flags.ca_file,
                        std::chrono::seconds(flags.timeout)};
  if (plain && !authority->is_loopback() && !settings.token.empty() && !flags.dry_run) {
    std::fputs("tarn: warning: the token crosses the network in the clear; use https\n", stderr);
  }
  return settings;
}

Exit run() {
  const HttpSettings settings = http_settings();
  const std::unique_ptr<Server> server =
      flags.dry_run ? std::make_unique<DryRun>() : http_server(settings);
  Source source(flags.target.connect());
  try {
    const Outcome outcome = publish(source, *server, flags.samples);
    if (!flags.dry_run) {
      std::printf("Tables published: %zu, deleted: %zu; failures: %zu\n", outcome.published,
                  outcome.deleted, outcome.failures);
    }
    return outcome.failures == 0 ? Exit::kOk : Exit::kFailed;
  } catch (const RequestFailed& error) {  // for the service or the database, which all tables need
    throw Fatal(Exit::kFailed, printable(error.what()));
  }
}

const Registration kRegistration({
    .name = "publish",
    .summary = "Copy the data catalog to an OpenMetadata 1.x server",
    .options = flags.target.options_and({
        flags.target.user_option(),
        {"--server", "URL", "The server; its token is read from OPENMETADATA_TOKEN", &flags.server,
         true},
        {"--samples", "", "Send sample rows too", &flags.samples},
        {"--dry-run", "", "Print the requests, and send none", &flags.dry_run},
        {"--tls-ca", "FILE", "Trust these PEM certificates, not the system's", &flags.ca_file},
        {"--timeout", "SECONDS", "The time that a request may take",
         BoundedInt{&flags.timeout, 1, 86'400}},
    }),
    .run = run,
});

}  // namespace
}  // namespace tarn::cli::publish
