// Rows in one of COPY's formats.
//
// The binary one spares the server all parsing, but serves only if every column has a type whose
// form is known here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "import/values/number.h"
#include "import/values/words.h"

namespace tarn::cli::importing {

enum class CopyFormat : uint8_t { Binary, Text };

class CopyWriter {
 public:
  CopyWriter(CopyFormat format, size_t columns);

  void begin_row();
  void end_row();
  void cancel_row() { size_ = row_start_; }
  void finish();

  // What has been written since the last clear().
  [[nodiscard]] std::string_view bytes() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }

  void add_null();
  void add_boolean(bool value);
  void add_integer(int64_t value, size_t width);
  void add_real(float value);
  void add_double(double value);
  void add_numeric(const Number& value);
  void add_uuid(const Uuid& value);
  void add_text(std::string_view value);
  void add_jsonb(std::string_view value);
  void add_time(int64_t micros);
  // These count from 1970. A timestamp that is not `is_utc` can go to a timestamptz only as text.
  void add_date(int64_t days);
  void add_timestamp(int64_t days, int64_t micros, bool is_utc);
  void add_infinity(bool is_negative, size_t width);

 private:
  char* extend(size_t bytes);
  void append(std::string_view bytes);
  template <typename Integer>
  void put(Integer value);
  template <typename Integer>
  void put_field(Integer value);

  bool is_binary_;
  size_t columns_;
  std::string buffer_;
  size_t size_ = 0;
  size_t row_start_ = 0;
};

}  // namespace tarn::cli::importing
