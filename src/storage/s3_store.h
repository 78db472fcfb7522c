// S3 as a Store. Transient failures are tried again, after growing pauses.
#pragma once

#include <atomic>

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

  // Whether a write has had no answer. The service may yet carry it out, even after a removal.
  [[nodiscard]] bool has_write_in_doubt() const { return writes_in_doubt_ > 0; }

 private:
  // `prepare` gives the request for each attempt.
  void perform(const char* action, const std::string& location, const Tick& tick,
               const std::function<S3Request()>& prepare) const;

  S3Config config_;
  mutable std::atomic<int> writes_in_doubt_ = 0;
};

}  // namespace tarn::storage
