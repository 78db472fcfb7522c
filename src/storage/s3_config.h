// How to reach an S3 service.
#pragma once

#include <string>

namespace tarn::storage {

struct S3Config {
  std::string key_id;
  std::string secret;
  std::string session_token;
  std::string region;
  std::string endpoint;  // host[:port]
  bool is_path_style = false;
  bool use_tls = true;
  int timeout_seconds = 0;  // of silence, after which an attempt fails

  bool operator==(const S3Config&) const = default;

  // For messages from the service or a library, which can quote a request.
  [[nodiscard]] std::string without_credentials(std::string text) const {
    for (const std::string* credential : {&session_token, &secret, &key_id}) {
      for (size_t at = 0; !credential->empty() && (at = text.find(*credential, at)) != text.npos;) {
        text.replace(at++, credential->size(), "*");
      }
    }
    return text;
  }
};

}  // namespace tarn::storage
