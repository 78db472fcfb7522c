#include <span>
#include <string_view>

#include "serve/page.h"

namespace tarn::cli::serve {
namespace {

// cmake/Web.cmake makes these files.
constexpr unsigned char kIndex[] = {
#embed "index.html"
};
constexpr unsigned char kScript[] = {
#embed "main.js"
};
constexpr unsigned char kStyle[] = {
#embed "style.css"
};
constexpr unsigned char kIcon[] = {
#embed "icon.svg"
};
constexpr unsigned char kFont[] = {
#embed "inter-latin-wght-normal.woff2"
};

struct Asset {
  std::string_view path;
  const char* content_type;
  std::span<const unsigned char> bytes;
};

// A view's address is in the fragment, so one document serves them all.
constexpr Asset kAssets[] = {
    {"/", "text/html; charset=utf-8", kIndex},
    {"/main.js", "text/javascript; charset=utf-8", kScript},
    {"/style.css", "text/css; charset=utf-8", kStyle},
    {"/icon.svg", "image/svg+xml", kIcon},
    {"/inter-latin-wght-normal.woff2", "font/woff2", kFont},
};

}  // namespace

std::optional<Response> page_asset(const Request& request) {
  for (const auto& [path, content_type, bytes] : kAssets) {
    if (path == request.path) return Response{{bytes.begin(), bytes.end()}, content_type};
  }
  return std::nullopt;
}

}  // namespace tarn::cli::serve
