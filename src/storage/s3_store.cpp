#include "storage/s3_store.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/format.h"
#include "storage/local_file.h"
#include "storage/s3_answer.h"
#include "storage/s3_request.h"

namespace tarn::storage {
namespace {

using namespace std::chrono_literals;
using Method = S3Request::Method;

constexpr int kAttempts = 4;
constexpr auto kFirstPause = 100ms;
constexpr int kPauseGrowth = 3;

bool is_full(const S3Response& response) {
  return response.status == 507 || error_code(response.problem).contains("Quota");
}

bool is_transient(const S3Response& response) {
  return response.status == 0 || response.status == 408 || response.status == 429 ||
         (response.status >= 500 && !is_full(response)) ||
         error_code(response.problem) == "RequestTimeout";
}

Error describe(const S3Config& config, const std::string& message, const S3Response& response) {
  if (response.status == 0) {
    return {sqlstate::kIoError, message, fmt("{}: {}.", config.endpoint, response.problem)};
  }
  const std::string detail = fmt("The store answered {} {}.", response.status,
                                 config.without_credentials(error_code(response.problem)));
  if (is_full(response)) return {sqlstate::kDiskFull, message, detail};
  if (response.status == 404) return {sqlstate::kUndefinedFile, message, detail};
  if (response.status != 401 && response.status != 403)
    return {sqlstate::kIoError, message, detail};
  return {sqlstate::kInsufficientPrivilege, message, detail,
          "Check the keys that were given to duckdb.create_simple_secret()."};
}

void pause(std::chrono::milliseconds length, const Tick& tick) {
  constexpr auto kStep = 20ms;
  for (; length > 0ms; length -= kStep) {
    tick();
    std::this_thread::sleep_for(kStep);
  }
}

// Four bytes, the highest first, in Base64.
std::string checksum_header(uint32_t crc32) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string header = "x-amz-checksum-crc32: ";
  for (int shift = 30; shift >= 0; shift -= 6)
    header += kDigits[((uint64_t{crc32} << 4U) >> shift) % 64];
  return header + "==";
}

}  // namespace

void S3Store::perform(const char* action, const std::string& location, const Tick& tick,
                      const std::function<S3Request()>& prepare) const {
  auto next_pause = kFirstPause;
  for (int attempt = 1;; ++attempt, next_pause *= kPauseGrowth) {
    const S3Request request = prepare();
    const bool is_write = request.method == Method::Put;
    if (is_write) ++writes_in_doubt_;
    const S3Response response = send(config_, request, tick);
    if (is_write && response.status != 0) --writes_in_doubt_;
    if (response.is_success()) return;
    if (attempt == kAttempts || !is_transient(response)) {
      throw describe(config_, fmt("could not {} \"{}\"", action, location), response);
    }
    pause(next_pause, tick);
  }
}

void S3Store::read(const std::string& location, const Consume& consume, const Tick& tick) const {
  int64_t received = 0;
  perform("read", location, tick, [&] {
    S3Request request{.object = object_name(location), .consume = [&](std::string_view bytes) {
                        consume(bytes);
                        received += std::ssize(bytes);
                      }};
    if (received > 0) request.headers.push_back(fmt("Range: bytes={}-", received));
    return request;
  });
}

void S3Store::write(const std::string& location, std::string_view bytes, const Tick& tick) const {
  perform("write", location, tick, [&] {
    return S3Request{.method = Method::Put,
                     .object = object_name(location),
                     .body_bytes = std::ssize(bytes),
                     .fill_body = [&](int64_t offset, std::span<char> room) {
                       bytes.copy(room.data(), room.size(), offset);
                     }};
  });
}

void S3Store::upload(const std::string& location, const LocalFile& file, Digest digest,
                     const Tick& tick) const {
  perform("write", location, tick, [&] {
    return S3Request{.method = Method::Put,
                     .object = object_name(location),
                     .headers = {checksum_header(digest.crc32)},
                     .body_bytes = digest.bytes,
                     .fill_body = std::bind_front(&LocalFile::read_at, &file)};
  });
}

std::vector<std::string> S3Store::list(const std::string& folder, const Tick& tick) const {
  const auto [bucket, prefix] = object_name(folder);
  std::vector<std::string> names;
  std::string xml;
  std::string continuation;
  do {
    perform("list", folder, tick, [&] {
      xml.clear();
      return S3Request{.object = {bucket},
                       .query = fmt("{}delimiter=%2F&encoding-type=url&list-type=2&prefix={}",
                                    continuation, percent_encode(prefix)),
                       .consume = [&](std::string_view bytes) { xml += bytes; }};
    });
    const std::optional<ListingPage> page = ListingPage::parse(xml, prefix);
    const std::string previous = std::exchange(continuation, "");
    if (page && !page->continuation.empty())
      continuation = fmt("continuation-token={}&", percent_encode(page->continuation));
    if (!page || (!continuation.empty() && continuation == previous)) {
      throw Error(sqlstate::kIoError, fmt("could not list \"{}\"", folder),
                  "The store's answer is not a whole listing.",
                  "Check the endpoint that was given to duckdb.create_simple_secret().");
    }
    names.append_range(page->names);
  } while (!continuation.empty());
  std::ranges::sort(names);
  return names;
}

void S3Store::remove(const std::string& location, const Tick& tick) const try {
  perform("remove", location, tick,
          [&] { return S3Request{.method = Method::Delete, .object = object_name(location)}; });
} catch (const Error& error) {
  if (error.sqlstate() != sqlstate::kUndefinedFile) throw;
}

}  // namespace tarn::storage
