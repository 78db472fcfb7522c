#include "common/authority.h"

#include <arpa/inet.h>

#include "base/text.h"
#include "common/encoding.h"

namespace tarn::cli {

std::optional<Authority> Authority::parse(std::string_view text) {
  const size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  Authority authority{.host = ascii_lower(std::string(text.substr(0, colon)))};
  if (colon != std::string_view::npos) {
    authority.port = parse_int(text.substr(colon + 1), 0, 65535);
    if (!authority.port) return std::nullopt;
  }
  const std::string address = authority.address();
  if (address.empty() ||
      address.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:") != std::string::npos) {
    return std::nullopt;
  }
  return authority;
}

std::string Authority::address() const {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool Authority::is_loopback() const {
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) {
    return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "[::1]";
}

}  // namespace tarn::cli
