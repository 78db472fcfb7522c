#include "serve/origin.h"

#include "common/authority.h"

namespace tarn::cli::serve {

void check_host_and_origin(const Request& request, const std::set<std::string>& hosts) {
  const auto authority = Authority::parse(request.header("host"));
  if (!authority || !(authority->is_loopback() || hosts.contains(authority->host))) {
    throw HttpError(403, "this server does not answer to that Host; see --allow-host");
  }
  // Behind a proxy that ends TLS, the page's scheme is https while ours is not.
  const std::string origin = request.header("origin");
  if (!origin.empty() && origin != request.origin() &&
      origin != "https://" + request.header("host")) {
    throw HttpError(403, "requests from another origin are refused");
  }
}

Fields security_headers() {
  return {
      {"Cache-Control", "no-store"},
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
       "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
       "frame-ancestors 'none'"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Referrer-Policy", "same-origin"},
      {"X-Content-Type-Options", "nosniff"},
  };
}

}  // namespace tarn::cli::serve
