// S3 as a Store. Transient failures are tried again, after growing pauses.
#pragma once

#include "storage/s3_config.h"
#include "storage/store.h"

namespace tarn::storage {

class LocalFile;
struct S3Request;

// What one PUT can carry.
inline constexpr int64_t kLargestUpload = int64_t{5} << 30U;

class S3Store final : public Store {
 public:
  explicit S3Store(S3Config config) : config_(std::move(config)) {}

  [[nodiscard]] const S3Config& config() const { return config_; }

  void read(const std::string& location, const Consume& consume, const Tick& tick) const override;
  void write(const std::string& location, std::string_view bytes, const Tick& tick) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              const Tick& tick) const override;
  void remove(const std::string& location, const Tick& tick) const override;

  // The service checks what it receives against the digest.
  void upload(const std::string& location, const LocalFile& file, Digest digest,
              const Tick& tick) const;

 private:
  // `prepare` gives the request for each attempt.
  void perform(const char* action, const std::string& location, const Tick& tick,
               const std::function<S3Request()>& prepare) const;

  S3Config config_;
};

}  // namespace tarn::storage
