#include "storage/s3_request.h"

#include <curl/curl.h>

#include <array>
#include <memory>

#include "base/format.h"
#include "base/signals.h"

namespace tarn::storage {
namespace {

constexpr int kTickMilliseconds = 50;
constexpr size_t kLongestProblem = 4096;

std::string url_of(const S3Config& config, const S3Request& request) {
  const auto& [bucket, key] = request.object;
  return fmt("{}://{}/{}{}{}", config.use_tls ? "https" : "http",
             config.is_path_style ? fmt("{}/{}", config.endpoint, bucket)
                                  : fmt("{}.{}", bucket, config.endpoint),
             percent_encode(key, "/"), request.query.empty() ? "" : "?", request.query);
}

// Each thread keeps its own, and with it its open connections.
CURLM* connections() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> pool(curl_multi_init(),
                                                                                curl_multi_cleanup);
  if (started != CURLE_OK || !pool) throw std::bad_alloc();
  return pool.get();
}

class Exchange {
 public:
  Exchange(const S3Config& config, const S3Request& request) : request_(request) {
    if (!handle_) throw std::bad_alloc();
    set(CURLOPT_URL, url_of(config, request).c_str());
    set(CURLOPT_AWS_SIGV4, fmt("aws:amz:{}:s3", config.region).c_str());
    set(CURLOPT_USERNAME, config.key_id.c_str());
    set(CURLOPT_PASSWORD, config.secret.c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, long{config.timeout_seconds});
    set(CURLOPT_LOW_SPEED_TIME, long{config.timeout_seconds});
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_WRITEFUNCTION, &receive);
    set(CURLOPT_WRITEDATA, this);
    if (request.method == S3Request::Method::Delete) set(CURLOPT_CUSTOMREQUEST, "DELETE");
    if (request.method == S3Request::Method::Put) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, curl_off_t{request.body_bytes});
      set(CURLOPT_READFUNCTION, &supply);
      set(CURLOPT_READDATA, this);
    }
    add_header("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!config.session_token.empty()) add_header("x-amz-security-token: " + config.session_token);
    for (const std::string& header : request.headers) add_header(header);
    set(CURLOPT_HTTPHEADER, headers_.get());
  }
  ~Exchange() { curl_multi_remove_handle(pool_, handle_.get()); }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  S3Response run(const Tick& tick) {
    curl_multi_add_handle(pool_, handle_.get());
    while (advance()) {
      tick();
      curl_multi_poll(pool_, nullptr, 0, kTickMilliseconds, nullptr);
    }
    if (failure_) std::rethrow_exception(failure_);
    int queued = 0;
    const CURLMsg* end = curl_multi_info_read(pool_, &queued);
    const CURLcode result = end != nullptr ? end->data.result : CURLE_FAILED_INIT;
    // A service that refuses an upload may hang up before it has all been sent.
    if (result == CURLE_OK || answer().status >= 400) return answer();
    return {0, curl_easy_strerror(result)};
  }

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }

  void add_header(const std::string& header) {
    curl_slist* longer = curl_slist_append(headers_.get(), header.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  bool advance() {
    const BlockedSignals inherited_by_the_resolver;
    int running = 0;
    return curl_multi_perform(pool_, &running) == CURLM_OK && running > 0;
  }

  [[nodiscard]] S3Response answer() const {
    S3Response response{.problem = problem_};
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    return response;
  }

  // No exception may cross the library.
  static size_t receive(char* data, size_t /*one*/, size_t size, Exchange* self) try {
    if (!self->answer().is_success()) {
      if (self->problem_.size() < kLongestProblem) self->problem_.append(data, size);
    } else if (self->request_.consume) {
      self->request_.consume({data, size});
    }
    return size;
  } catch (...) {
    self->failure_ = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }

  static size_t supply(char* data, size_t /*one*/, size_t room, Exchange* self) try {
    const size_t size = std::min<size_t>(room, self->request_.body_bytes - self->sent_);
    self->request_.fill_body(self->sent_, {data, size});
    self->sent_ += static_cast<int64_t>(size);
    return size;
  } catch (...) {
    self->failure_ = std::current_exception();
    return CURL_READFUNC_ABORT;
  }

  const S3Request& request_;
  CURLM* pool_ = connections();
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
  int64_t sent_ = 0;
  std::string problem_;
  std::exception_ptr failure_;
};

}  // namespace

S3Response send(const S3Config& config, const S3Request& request, const Tick& tick) {
  return Exchange(config, request).run(tick);
}

}  // namespace tarn::storage
