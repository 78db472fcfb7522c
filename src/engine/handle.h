// Ownership of the objects of DuckDB's C API, and its errors.
#pragma once

#include <duckdb.h>

#include <cstdint>
#include <string>
#include <utility>

#include "base/error.h"

namespace tarn::engine {

template <typename Raw, void (*kDestroy)(Raw*)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Raw raw) : raw_(raw) {}
  Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, Raw{})) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() { kDestroy(&raw_); }

  [[nodiscard]] Raw get() const { return raw_; }
  [[nodiscard]] Raw* out() { return &raw_; }

 private:
  Raw raw_{};
};

using LogicalType = Handle<duckdb_logical_type, duckdb_destroy_logical_type>;

// The engine could not run a statement. The detail holds its own words, which can quote values
// that the user may not see.
class EngineError : public Error {
 public:
  EngineError(duckdb_error_type type, const char* message);

  // Whether a value was out of the engine's range or failed one of Tarn's guards.
  [[nodiscard]] bool is_about_a_value() const { return is_about_a_value_; }

 private:
  bool is_about_a_value_;
};

}  // namespace tarn::engine
