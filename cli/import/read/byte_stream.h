// Bytes that are read once, in order.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tarn::cli::importing {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills all of `bytes`, unless the stream ends. Returns how many it filled.
  [[nodiscard]] virtual size_t read(std::span<char> bytes) = 0;
  // From 0 to 1.
  [[nodiscard]] virtual double progress() const = 0;

  [[nodiscard]] std::string read_up_to(size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(read(bytes));
    return bytes;
  }
};

using Bytes = std::unique_ptr<ByteStream>;

// The text must outlive it.
class MemoryStream : public ByteStream {
 public:
  explicit MemoryStream(std::string_view bytes) : all_(bytes) {}

  size_t read(std::span<char> bytes) override {
    const size_t count = all_.copy(bytes.data(), bytes.size(), position_);
    position_ += count;
    return count;
  }
  [[nodiscard]] double progress() const override {
    return static_cast<double>(position_) / static_cast<double>(std::max<size_t>(all_.size(), 1));
  }

 private:
  std::string_view all_;
  size_t position_ = 0;
};

// The unread part of a stream, as much of it as its reader needs at once.
class Window {
 public:
  // After the text comes a line feed, so that a scan needs no other bound, and then this much.
  static constexpr size_t kPadding = 64;

  explicit Window(ByteStream& source) : source_(source) { extend(); }

  [[nodiscard]] std::string_view text() const { return {buffer_.data() + start_, end_ - start_}; }
  [[nodiscard]] bool is_last() const { return is_last_; }

  void consume(size_t count) { start_ += count; }

  // Moves the text. False if nothing was left to add.
  bool extend() {
    constexpr size_t kBlock = size_t{256} << 10U;
    if (is_last_) return false;
    const size_t kept = end_ - start_;
    const size_t wanted = std::max(kBlock, kept);
    std::char_traits<char>::move(buffer_.data(), buffer_.data() + start_, kept);
    buffer_.resize(std::max(buffer_.size(), kept + wanted + 1 + kPadding));
    const size_t added = source_.read({buffer_.data() + kept, wanted});
    start_ = 0;
    end_ = kept + added;
    buffer_[end_] = '\n';
    is_last_ = added < wanted;
    return added > 0;
  }

 private:
  ByteStream& source_;
  std::string buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  bool is_last_ = false;
};

}  // namespace tarn::cli::importing
