// Cuts JSON into its top-level values, so that each is parsed alone and a bad one costs one row.
#pragma once

#include "import/read/byte_stream.h"
#include "import/read/reader.h"

namespace tarn::cli::importing {

class JsonFrames {
 public:
  enum class Layout : uint8_t { Lines, Sequence, Array };

  // The stream must outlive it.
  explicit JsonFrames(ByteStream& text);

  [[nodiscard]] Layout layout() const { return layout_; }

  // Sets `line` and `raw`. Window::kPadding bytes can be read after that.
  [[nodiscard]] bool next(Record& record);

 private:
  bool skip_to_value();
  void advance(size_t count);

  Window window_;
  Layout layout_ = Layout::Lines;
  bool is_array_open_ = false;
  int64_t line_ = 1;
  char last_ = 0;
};

}  // namespace tarn::cli::importing
