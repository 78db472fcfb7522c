// Text in any encoding as UTF-8, without a byte-order mark.
//
// A mark or zero bytes tell UTF-16. Otherwise the first block that is not ASCII decides between
// UTF-8 and Windows-1252, so a file can be read in one go. UTF-8 passes unchecked, for the readers
// to name the row that breaks it.
#pragma once

#include <iconv.h>

#include "import/read/byte_stream.h"

namespace tarn::cli::importing {

class Decoder : public ByteStream {
 public:
  // `encoding` is a name that iconv knows, or empty.
  Decoder(Bytes source, const std::string& encoding);

  size_t read(std::span<char> bytes) override;
  [[nodiscard]] double progress() const override { return source_->progress(); }

  [[nodiscard]] std::string encoding() const { return encoding_.empty() ? "UTF-8" : encoding_; }

 private:
  void choose(const std::string& encoding);
  bool decode_block();
  void convert();

  Bytes source_;
  Window input_;
  std::string encoding_;  // empty while all has been ASCII
  std::unique_ptr<void, decltype(&iconv_close)> converter_{nullptr, iconv_close};
  std::string converted_;
  std::string_view ready_;
  size_t offset_ = 0;  // in the source, of the input
};

}  // namespace tarn::cli::importing
