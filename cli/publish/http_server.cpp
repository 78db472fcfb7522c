#include "publish/http_server.h"

#include <curl/curl.h>

#include <thread>

#include "common/command.h"
#include "common/encoding.h"

namespace tarn::cli::publish {
namespace {

using namespace std::chrono_literals;

constexpr int kTries = 3;
constexpr auto kFirstPause = 500ms;
constexpr int kLongestRetryAfter = 60;
constexpr size_t kMaxAnswerBytes = size_t{64} << 20;
constexpr size_t kMaxQuotedBytes = 500;

struct Answer {
  long status = 0;
  std::string body;
};

size_t append_to_answer(const char* data, size_t, size_t size, void* answer) {
  std::string& body = static_cast<Answer*>(answer)->body;
  if (body.size() + size > kMaxAnswerBytes) return CURL_WRITEFUNC_ERROR;
  body.append(data, size);
  return size;
}

class HttpServer final : public Server {
 public:
  explicit HttpServer(HttpSettings settings) : settings_(std::move(settings)) {
    if (!curl_) throw std::bad_alloc();
    add_header("Accept: application/json");
    add_header("Content-Type: application/json");
    if (!settings_.token.empty()) add_header("Authorization: Bearer " + settings_.token);
  }

  std::optional<Json> ask(const std::string& method, const std::string& path) override {
    const Answer answer = persist(method, path, "");
    if (answer.status == 404) return std::nullopt;
    return accepted(answer, method + " " + path);
  }

  Json send(const std::string& method, const std::string& path, const std::string& body) override {
    return accepted(persist(method, path, body), method + " " + path);
  }

 private:
  void add_header(const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  Answer persist(const std::string& method, const std::string& path, const std::string& body) {
    for (int tries = 1;; ++tries) {
      Answer answer = perform(method, path, body);
      if (tries == kTries || (answer.status != 429 && answer.status < 500)) return answer;
      std::this_thread::sleep_for(retry_after().value_or(kFirstPause * tries));
    }
  }

  [[nodiscard]] std::optional<std::chrono::milliseconds> retry_after() const {
    curl_header* header = nullptr;
    if (curl_easy_header(curl_.get(), "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK) {
      return std::nullopt;
    }
    const auto seconds = parse_int(header->value, 0, INT_MAX);
    if (!seconds) return std::nullopt;
    return std::chrono::seconds(std::min(*seconds, kLongestRetryAfter));
  }

  Answer perform(const std::string& method, const std::string& path, const std::string& body) {
    CURL* curl = curl_.get();
    Answer answer;
    curl_easy_reset(curl);  // keeps the connection
    curl_easy_setopt(curl, CURLOPT_URL, (settings_.api_url + path).c_str());
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);  // a role may be called ".."
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method.c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tarn/" TARN_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(settings_.timeout.count()));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
    if (!body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
    if (!settings_.ca_file.empty()) {
      curl_easy_setopt(curl, CURLOPT_CAINFO, settings_.ca_file.c_str());
    }
    const CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT) {
      throw Fatal(Exit::kFailed, settings_.api_url + ": " + curl_easy_strerror(code));
    }
    if (code != CURLE_OK)
      throw RequestFailed(method + " " + path + ": " + curl_easy_strerror(code));
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
    return answer;
  }

  [[nodiscard]] Json accepted(const Answer& answer, const std::string& request) const {
    Json body = parse_json(answer.body).value_or(nullptr);
    if (answer.status / 100 == 2) return body;
    if (answer.status == 401) {
      throw Fatal(Exit::kFailed,
                  "the server answered 401: set OPENMETADATA_TOKEN to a valid token");
    }
    const std::string cause = answer.status / 100 == 3 ? "redirects are not followed"
                                                       : quotable(text_member(body, "message"));
    throw RequestFailed(request + ": HTTP " + std::to_string(answer.status) +
                        (cause.empty() ? "" : ": " + cause));
  }

  // A server may echo the request's headers.
  [[nodiscard]] std::string quotable(std::string text) const {
    constexpr std::string_view kMask = "[token]";
    const std::string& token = settings_.token;
    for (size_t at = 0; !token.empty() && (at = text.find(token, at)) != std::string::npos;) {
      text.replace(at, token.size(), kMask);
      at += kMask.size();
    }
    if (text.size() <= kMaxQuotedBytes) return text;
    size_t end = kMaxQuotedBytes;
    while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // not inside a character
    return text.substr(0, end) + "...";
  }

  HttpSettings settings_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
};

}  // namespace

std::unique_ptr<Server> http_server(HttpSettings settings) {
  return std::make_unique<HttpServer>(std::move(settings));
}

}  // namespace tarn::cli::publish
