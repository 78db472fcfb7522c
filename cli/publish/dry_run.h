#pragma once

#include <cstdio>

#include "common/encoding.h"
#include "publish/server.h"

namespace tarn::cli::publish {

// Prints each request on a line, and answers as a server that has nothing yet.
class DryRun final : public Server {
 public:
  std::optional<Json> ask(const std::string& method, const std::string& path) override {
    std::printf("%s /api/v1%s\n", method.c_str(), path.c_str());
    return std::nullopt;
  }

  Json send(const std::string& method, const std::string& path, const std::string& body) override {
    std::printf("%s /api/v1%s %s\n", method.c_str(), path.c_str(), printable(body).c_str());
    const std::string number = std::to_string(++sent_);
    return {{"id", "00000000-0000-0000-0000-" + std::string(12 - number.size(), '0') + number}};
  }

 private:
  int sent_ = 0;
};

}  // namespace tarn::cli::publish
