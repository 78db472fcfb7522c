#include "import/read/decompress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/format.h"
#include "import/read/reader.h"

namespace tarn::cli::importing {
namespace {

class Decompressor : public ByteStream {
 public:
  explicit Decompressor(Bytes source) : source_(std::move(source)), input_(*source_) {}

  size_t read(std::span<char> bytes) final {
    size_t filled = 0;
    while (filled < bytes.size()) {
      const bool has_input = !input_.text().empty() || input_.extend();
      if (!has_input && is_whole_) break;
      const Step made = step(input_.text(), bytes.subspan(filled));
      if (!has_input && made.written == 0 && !made.is_whole) {
        refuse("the compressed data ends too early", "The file was cut short; fetch it again.");
      }
      input_.consume(made.read);
      filled += made.written;
      is_whole_ = made.is_whole;
    }
    return filled;
  }

  [[nodiscard]] double progress() const final { return source_->progress(); }

 protected:
  struct Step {
    size_t read;
    size_t written;
    bool is_whole;  // a member ended; another may follow
  };
  virtual Step step(std::string_view input, std::span<char> output) = 0;

  [[noreturn]] static void fail(const char* why) {
    refuse(fmt("the compressed data is damaged: {}", why ? why : "no reason given"));
  }

 private:
  Bytes source_;
  Window input_;
  bool is_whole_ = false;
};

class Gzip : public Decompressor {
 public:
  explicit Gzip(Bytes source) : Decompressor(std::move(source)) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Step step(std::string_view input, std::span<char> output) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.begin());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) fail(stream_.msg);
    if (status == Z_STREAM_END) inflateReset(&stream_);
    return {input.size() - stream_.avail_in, output.size() - stream_.avail_out,
            status == Z_STREAM_END};
  }

  z_stream stream_{};
};

class Zstd : public Decompressor {
 public:
  explicit Zstd(Bytes source) : Decompressor(std::move(source)) {
    if (!context_) throw std::bad_alloc();
  }

 private:
  Step step(std::string_view input, std::span<char> output) override {
    ZSTD_inBuffer from{input.begin(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) fail(ZSTD_getErrorName(status));
    return {from.pos, to.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::string_view compression_of(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return "gzip";
  if (head.starts_with("\x28\xB5\x2F\xFD") || head.starts_with("\x50\x2A\x4D\x18")) return "zstd";
  const bool is_bzip2 = head.starts_with("BZh") && head.find("1AY&SY") == 4;
  if (is_bzip2 || head.starts_with("\3757zXZ")) {
    const std::string_view program = is_bzip2 ? "bzip2" : "xz";
    refuse(fmt("it is compressed with {}", program),
           fmt("Pipe it in: {} -dc FILE | tarn import - TABLE", program));
  }
  return "";
}

Bytes decompress(Bytes source, std::string_view compression) {
  if (compression == "gzip") return std::make_unique<Gzip>(std::move(source));
  if (compression == "zstd") return std::make_unique<Zstd>(std::move(source));
  return source;
}

}  // namespace tarn::cli::importing
