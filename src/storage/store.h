// What Tarn asks of a storage, be it a file system or S3. Failures are Errors that name the file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn::storage {

// Called often while a store works or waits. It throws to give up.
using Tick = std::function<void()>;
using Consume = std::function<void(std::string_view)>;

// The size and zlib's CRC-32 of the bytes that it is given.
struct Digest {
  int64_t bytes = 0;
  uint32_t crc32 = 0;

  void add(std::string_view more);
};

class Store {
 public:
  virtual ~Store() = default;

  // Hands over the file a piece at a time.
  virtual void read(const std::string& location, const Consume& consume,
                    const Tick& tick) const = 0;
  // Replaces a small file, durably and at once.
  virtual void write(const std::string& location, std::string_view bytes,
                     const Tick& tick) const = 0;
  // The names directly in the folder, in byte order. Those of folders end in a slash.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder,
                                                      const Tick& tick) const = 0;
  // A file that is not there is no error.
  virtual void remove(const std::string& location, const Tick& tick) const = 0;

  [[nodiscard]] std::string read_whole(const std::string& location, const Tick& tick) const;
  [[nodiscard]] Digest digest_of(const std::string& location, const Tick& tick) const;
};

class LocalStore final : public Store {
 public:
  void read(const std::string& location, const Consume& consume, const Tick& tick) const override;
  void write(const std::string& location, std::string_view bytes, const Tick& tick) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder,
                                              const Tick& tick) const override;
  void remove(const std::string& location, const Tick& tick) const override;
};

}  // namespace tarn::storage
