// One signed HTTP exchange with an S3 service.
#pragma once

#include <span>

#include "storage/s3_config.h"
#include "storage/store.h"
#include "storage/uri.h"

namespace tarn::storage {

struct S3Request {
  enum class Method : uint8_t { Get, Put, Delete };

  Method method = Method::Get;
  ObjectName object;
  std::string query;
  std::vector<std::string> headers;
  int64_t body_bytes = 0;
  std::function<void(int64_t offset, std::span<char>)> fill_body;
  Consume consume;  // given the body of a successful answer
};

struct S3Response {
  long status = 0;      // 0 if the exchange broke off
  std::string problem;  // the reason for that, or the start of an unsuccessful answer

  [[nodiscard]] bool is_success() const { return status / 100 == 2; }
};

[[nodiscard]] S3Response send(const S3Config& config, const S3Request& request, const Tick& tick);

}  // namespace tarn::storage
