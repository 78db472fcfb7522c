// The bytes that a node and its catalog server exchange.
//
// Any role can call the catalog server's functions, so a Reader takes nothing on trust.
#pragma once

#include "pg/server.h"

#include "base/bytes.h"
#include "model/data_file.h"

namespace tarn::node {

// Both sides must have the same. It rises with every change to a message.
inline constexpr int kProtocol = 2;

// A struct travels if it has `void fields(this auto& self, auto& wire)`, which lists its members.
class Writer {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  void put(const std::string& text);
  void put(const RowIds& ids);
  void put(const DataFile& file);

  template <typename T>
  void put(const std::optional<T>& maybe) {
    put(maybe.has_value());
    if (maybe) put(*maybe);
  }
  template <typename T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      bytes_ += bytes_of(value);
    } else {
      value.fields(*this);
    }
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <typename T>
  [[nodiscard]] T next() {
    T value{};
    get(value);
    return value;
  }

  void finish() const;

 private:
  [[nodiscard]] const char* take(size_t count);

  void get(bool& flag) { flag = *take(1) != 0; }
  void get(std::string& text);
  void get(RowIds& ids);
  void get(DataFile& file);

  template <typename T>
  void get(std::optional<T>& maybe) {
    if (next<bool>()) get(maybe.emplace());
  }
  template <typename T>
  void get(std::vector<T>& items) {
    for (auto left = next<size_t>(); left > 0; --left) get(items.emplace_back());
  }
  template <typename T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      value = load<T>(take(sizeof(T)));
    } else {
      value.fields(*this);
    }
  }

  std::string_view rest_;
};

template <typename T>
[[nodiscard]] std::string encode(const T& value) {
  Writer writer;
  writer(value);
  return writer.take();
}

template <typename T>
[[nodiscard]] T decode(std::string_view bytes) {
  Reader reader(bytes);
  T value = reader.next<T>();
  reader.finish();
  return value;
}

// The text of a bytea.
[[nodiscard]] inline std::string as_parameter(std::string_view bytes) {
  return "\\x" + to_hex(bytes);
}

[[noreturn]] void fail_malformed();

}  // namespace tarn::node
