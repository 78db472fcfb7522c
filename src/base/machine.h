// What the operating system says of this machine and this process.
#pragma once

#include <cstdint>

namespace tarn::machine {

// Those that this process may run on.
[[nodiscard]] int cores();
// The physical memory, or the container's limit if that is less.
[[nodiscard]] int64_t memory_bytes();
// What this process has resident and shares with no other. INT64_MAX if it cannot be told.
[[nodiscard]] int64_t private_bytes() noexcept;

}  // namespace tarn::machine
