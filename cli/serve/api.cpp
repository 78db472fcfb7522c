#include "serve/api.h"

#include <cstdio>

#include "base/text.h"
#include "common/encoding.h"
#include "db/extension.h"
#include "serve/metrics_route.h"
#include "serve/openapi.h"
#include "serve/origin.h"
#include "serve/page.h"
#include "serve/table_routes.h"

namespace tarn::cli::serve {
namespace {

void log_failure(const Request& request, const std::string& cause) {
  const std::string line = printable(request.method + " " + request.path + ": " + cause);
  std::fprintf(stderr, "tarn: %s\n", line.c_str());
}

std::vector<std::string> decoded_segments(const std::string& path) {
  std::vector<std::string> segments = split(path, '/');
  for (std::string& segment : segments) {
    const auto decoded = percent_decode(segment);
    if (!decoded) throw HttpError(400, "the path has a bad percent escape");
    segment = *decoded;
  }
  if (segments.back().empty()) segments.pop_back();
  return segments;
}

// The route's arguments, if the path is the route's.
std::optional<Fields> match(const Route& route, const std::vector<std::string>& segments) {
  const std::vector<std::string> pattern = split(route.path, '/');
  if (pattern.size() != segments.size()) return std::nullopt;
  Fields arguments;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i].starts_with('{')) {
      arguments[pattern[i].substr(1, pattern[i].size() - 2)] = segments[i];
    } else if (pattern[i] != segments[i]) {
      return std::nullopt;
    }
  }
  return arguments;
}

Response method_not_allowed(const Request& request, const std::set<std::string>& allowed) {
  Response response = error_response(405, request.method + " is not allowed here");
  response.headers["Allow"] = join(allowed, ", ");
  return response;
}

void check_media_type(const Route& route, const Request& request) {
  const std::string& wanted = route.body.media_type;
  const std::string given = request.header("content-type");
  if (!wanted.empty() && ascii_lower(given.substr(0, given.find_first_of("; "))) != wanted) {
    throw HttpError(415, "the Content-Type must be " + wanted);
  }
}

int status_of(const std::string& sqlstate) {
  static const std::map<std::string, int> statuses = {
      {"08", 503},    {"0A", 400}, {"22", 400},    {"23", 409},    {"25006", 409},
      {"25P04", 504}, {"40", 409}, {"42501", 403}, {"42703", 400}, {"42809", 400},
      {"53", 503},    {"54", 400}, {"55P03", 409}, {"57", 503},    {"57014", 504},
  };
  for (const std::string& code : {sqlstate, sqlstate.substr(0, 2)}) {
    if (statuses.contains(code)) return statuses.at(code);
  }
  return 500;
}

}  // namespace

Api::Api(db::PasswordLogin login, std::set<std::string> hosts, std::chrono::seconds timeout)
    : login_(std::move(login)), hosts_(std::move(hosts)), timeout_(timeout) {
  for (const auto& routes : {read_routes(), write_routes(), page_routes()}) {
    routes_.insert(routes_.end(), routes.begin(), routes.end());
  }
  routes_.push_back(metrics_route());
  openapi_ = openapi_document(routes_);
}

Response Api::handle(Request request) const {
  try {
    return dispatch(request);
  } catch (const HttpError& error) {
    Response response = error_response(error.status(), error.what());
    response.headers.insert(error.headers().begin(), error.headers().end());
    // The challenge opens the browser's dialog, and the page has a form of its own.
    if (error.status() == 401 && !request.headers.contains("x-requested-with")) {
      response.headers["WWW-Authenticate"] = R"(Basic realm="Tarn", charset="UTF-8")";
    }
    return response;
  } catch (const db::Error& error) {
    const int status = status_of(error.sqlstate());
    if (status >= 500) log_failure(request, error.what());
    return error_response(status, error.what());  // the caller could read it in psql too
  } catch (const std::exception& error) {
    log_failure(request, error.what());
    return error_response(500, "internal error; see the log of tarn serve");
  }
}

Response Api::dispatch(Request& request) const {
  check_host_and_origin(request, hosts_);
  const bool is_route = request.path.starts_with("/api/") || request.path == kMetricsPath;
  if (!is_route || request.path == kOpenApiPath) {
    if (request.method != "GET") return method_not_allowed(request, {"GET"});
    if (request.path == kOpenApiPath) return {openapi_};
    if (auto asset = page_asset(request)) return *std::move(asset);
    throw HttpError(404, "no such page");
  }
  const std::vector<std::string> segments = decoded_segments(request.path);
  std::set<std::string> allowed;
  for (const Route& route : routes_) {
    const auto arguments = match(route, segments);
    if (!arguments) continue;
    if (route.method == request.method) {
      request.arguments = *arguments;
      return run(route, request);
    }
    allowed.insert(route.method);
  }
  // OpenMetadata has many more writes, such as PUT .../sampleData, of what Tarn derives itself.
  const bool other_write = request.method != "GET" && request.path.starts_with("/api/v1/");
  if (other_write || !allowed.empty()) return method_not_allowed(request, allowed);
  throw HttpError(404, std::string("no such route; see ") + kOpenApiPath);
}

Response Api::run(const Route& route, const Request& request) const {
  db::Connection db = log_in(request);
  check_media_type(route, request);
  const auto start = std::chrono::steady_clock::now();
  // The statement's limit comes first, since it is an error and the other ends the session.
  const auto milliseconds = std::chrono::milliseconds(timeout_).count();
  db.execute("SET search_path = pg_catalog, pg_temp; SET statement_timeout = " +
             std::to_string(milliseconds) +
             "; SET transaction_timeout = " + std::to_string(milliseconds * 3 / 2));
  db.execute(route.method == "GET" ? "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
                                   : "BEGIN ISOLATION LEVEL READ COMMITTED");
  if (!db::has_extension(db)) {
    throw HttpError(503, "the database has no catalog; run CREATE EXTENSION tarn in it");
  }
  try {
    Response response = route.handler(request, db);
    db.execute("COMMIT");
    return response;
  } catch (const db::Error&) {
    // libpq drops the SQLSTATE of an error that ends the session.
    if (db.is_open() || std::chrono::steady_clock::now() - start < timeout_) throw;
    throw HttpError(504, "the request's transaction took too long");
  }
}

db::Connection Api::log_in(const Request& request) const {
  constexpr std::string_view kScheme = "basic ";
  const std::string header = request.header("authorization");
  const std::string login = ascii_lower(header).starts_with(kScheme)
                                ? base64_decode(header.substr(kScheme.size())).value_or("")
                                : "";
  const size_t colon = login.find(':');
  if (colon == std::string::npos) {
    throw HttpError(401, "log in with a PostgreSQL role and its password, by HTTP Basic");
  }
  const std::string role = login.substr(0, colon);
  if (const auto wait = throttle_.wait(request.address, role); wait.count() > 0) {
    const std::string seconds = std::to_string(wait.count());
    throw HttpError(429, "too many failed logins; try again in " + seconds + " s",
                    {{"Retry-After", seconds}});
  }
  try {
    return login_.connect(role, login.substr(colon + 1));
  } catch (const db::Error& error) {
    // The cause names hosts and tells roles apart, so it is for the operator only.
    log_failure(request, error.what());
    if (error.sqlstate() == db::kPasswordNotAsked) {
      throw HttpError(401, "PostgreSQL does not check this login's password; see pg_hba.conf");
    }
    if (error.sqlstate().starts_with("28")) {
      throttle_.note_failure(request.address, role);
      throw HttpError(401, "wrong user name or password");
    }
    if (error.sqlstate() == "42501") throw HttpError(403, "this role may not use the database");
    throw HttpError(503, "cannot connect to the database; see the log of tarn serve");
  }
}

}  // namespace tarn::cli::serve
