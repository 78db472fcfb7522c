#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn::cli {

// "HOST", "HOST:PORT", "[IPV6]" or "[IPV6]:PORT".
struct Authority {
  std::string host;  // in lower case, with an IPv6 address's brackets
  std::optional<int> port;

  [[nodiscard]] static std::optional<Authority> parse(std::string_view text);
  // The host without brackets.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool is_loopback() const;
};

}  // namespace tarn::cli
