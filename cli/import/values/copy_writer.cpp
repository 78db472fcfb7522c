#include "import/values/copy_writer.h"

#include <bit>
#include <utility>

#include "base/bytes.h"
#include "base/format.h"
#include "import/values/moment.h"
#include "model/type.h"

namespace tarn::cli::importing {
namespace {

constexpr int8_t kJsonbVersion = 1;

}  // namespace

CopyWriter::CopyWriter(CopyFormat format, size_t columns)
    : is_binary_(format == CopyFormat::Binary), columns_(columns) {
  using std::string_view_literals::operator""sv;
  if (is_binary_) append("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv);  // no flags and no extension
}

inline char* CopyWriter::extend(size_t bytes) {
  if (size_ + bytes > buffer_.size()) buffer_.resize(2 * (size_ + bytes));
  return buffer_.data() + std::exchange(size_, size_ + bytes);
}

void CopyWriter::append(std::string_view bytes) { std::ranges::copy(bytes, extend(bytes.size())); }

template <typename Integer>
void CopyWriter::put(Integer value) {
  store(extend(sizeof value), 0,
        std::endian::native == std::endian::big ? value : std::byteswap(value));
}

template <typename Integer>
void CopyWriter::put_field(Integer value) {
  put(int32_t{sizeof value});
  put(value);
}

void CopyWriter::begin_row() {
  row_start_ = size_;
  if (is_binary_) put(static_cast<int16_t>(columns_));
}

void CopyWriter::end_row() {
  if (!is_binary_) buffer_[size_ - 1] = '\n';  // in place of the last field's tab
}

void CopyWriter::finish() {
  if (is_binary_) put(int16_t{-1});
}

void CopyWriter::add_null() { is_binary_ ? put(int32_t{-1}) : append("\\N\t"); }

void CopyWriter::add_boolean(bool value) { add_integer(value ? 1 : 0, 1); }

void CopyWriter::add_integer(int64_t value, size_t width) {
  if (!is_binary_) return add_text(std::to_string(value));
  if (width == sizeof(int64_t)) return put_field(value);
  if (width == sizeof(int32_t)) return put_field(static_cast<int32_t>(value));
  if (width == sizeof(int16_t)) return put_field(static_cast<int16_t>(value));
  put_field(static_cast<int8_t>(value));
}

void CopyWriter::add_real(float value) {
  is_binary_ ? put_field(std::bit_cast<int32_t>(value)) : add_text(fmt("{}", value));
}

void CopyWriter::add_double(double value) {
  is_binary_ ? put_field(std::bit_cast<int64_t>(value)) : add_text(fmt("{}", value));
}

// A count of base-10000 digits, the power of the first, a sign, a scale, and the digits.
void CopyWriter::add_numeric(const Number& value) {
  if (!is_binary_) return add_text(value.to_text());
  constexpr uint16_t kNegative = 0x4000;
  constexpr uint16_t kNaN = 0xC000;
  constexpr uint16_t kInfinity = 0xD000;
  constexpr uint16_t kNegativeInfinity = 0xF000;
  uint16_t sign = value.is_negative ? kNegative : 0;
  if (value.form == Number::Form::NaN) sign = kNaN;
  if (value.form == Number::Form::Infinite)
    sign = value.is_negative ? kNegativeInfinity : kInfinity;

  const int trailing_zeros = ((-value.scale % 4) + 4) % 4;  // that fill the last digit
  const int count = value.length == 0 ? 0 : (value.length + trailing_zeros + 3) / 4;
  put(int32_t{2} * (4 + count));
  put(static_cast<int16_t>(count));
  put(static_cast<int16_t>(count == 0 ? 0 : count - 1 - ((value.scale + trailing_zeros) / 4)));
  put(sign);
  put(static_cast<int16_t>(std::max(value.scale, 0)));
  for (int at = value.length + trailing_zeros - (4 * count), i = 0; i < count; ++i) {
    int digit = 0;
    for (const int end = at + 4; at < end; ++at) {
      digit = (digit * 10) + (at >= 0 && at < value.length ? value.buffer[at] - '0' : 0);
    }
    put(static_cast<int16_t>(digit));
  }
}

void CopyWriter::add_uuid(const Uuid& value) {
  const std::string_view bytes(value);
  is_binary_ ? add_text(bytes) : add_text(format_uuid(bytes));
}

void CopyWriter::add_text(std::string_view value) {
  if (is_binary_) {
    put(static_cast<int32_t>(value.size()));
    return append(value);
  }
  for (const char c : value) {
    if (c == '\\' || c == '\t' || c == '\n' || c == '\r') *extend(1) = '\\';
    *extend(1) = c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  *extend(1) = '\t';
}

void CopyWriter::add_jsonb(std::string_view value) {
  if (!is_binary_) return add_text(value);
  put(static_cast<int32_t>(value.size() + 1));
  put(kJsonbVersion);
  append(value);
}

void CopyWriter::add_time(int64_t micros) {
  is_binary_ ? put_field(micros) : add_text(format_time(micros));
}

void CopyWriter::add_date(int64_t days) {
  is_binary_ ? put_field(static_cast<int32_t>(days - kEpochShiftDays))
             : add_text(format_date(days));
}

void CopyWriter::add_timestamp(int64_t days, int64_t micros, bool is_utc) {
  if (is_binary_) return put_field(((days - kEpochShiftDays) * kMicrosPerDay) + micros);
  for (; micros < 0; micros += kMicrosPerDay) --days;
  add_text(format_date(days + (micros / kMicrosPerDay),
                       format_time(micros % kMicrosPerDay) + (is_utc ? "+00" : "")));
}

void CopyWriter::add_infinity(bool is_negative, size_t width) {
  if (!is_binary_) return add_text(is_negative ? "-infinity" : "infinity");
  const int64_t largest = width == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
  add_integer(is_negative ? -largest - 1 : largest, width);
}

}  // namespace tarn::cli::importing
