// The functions of schema duckdb, where AXE has them.
#include "catalog/secrets.h"

#include "metastore/call.h"
#include "metastore/ddl.h"

namespace tarn::metastore {
namespace {

void require_s3(const std::string& type) {
  if (ascii_lower(type) == "s3") return;
  // A caller who mixed up the arguments may have put a key here.
  throw Error(sqlstate::kFeatureNotSupported, "only secrets of type S3 are supported");
}

// They go into URLs and headers.
void check_option(const std::string& name, const std::string& value) {
  const auto consists_of = [&](std::string_view marks) {
    return std::ranges::all_of(
        value, [&](uint8_t c) { return (c < 0x80 && isalnum(c) != 0) || marks.contains(c); });
  };
  const auto require = [&](bool holds, const char* expected) {
    if (!holds) fail_argument(fmt("{} must be {}", name, expected));
  };
  require(std::ranges::none_of(value, [](uint8_t c) { return c < ' '; }),
          "free of control characters");
  if (name == "key_id" || name == "secret") require(!value.empty(), "given");
  if (value.empty()) return;
  if (name == "url_style") require(value == "path" || value == "vhost", "path or vhost");
  if (name == "use_ssl") require(value == "true" || value == "false", "true or false");
  if (name == "endpoint") require(consists_of("-._:[]"), "host or host:port");
  if (name == "region") require(consists_of("-_"), "letters, digits and hyphens");
  if (name == "provider") {
    throw Error(sqlstate::kFeatureNotSupported, "providers of credentials are not supported", {},
                "Give key_id and secret.");
  }
}

Datum create_simple_secret(const Call& call) {
  call.begin_admin_change();
  require_s3(call.text(0));
  catalog::SecretOptions options;
  catalog::SecretOptions keys;
  for (auto [name, value] : call.arguments() | std::views::drop(1)) {
    if (name == "url_style" || name == "use_ssl") value = ascii_lower(value);
    check_option(name, value);
    const bool is_key = name == "key_id" || name == "secret" || name == "session_token";
    if (!value.empty()) (is_key ? keys : options).emplace_back(name, value);
  }
  const pg::AsRole as_superuser(BOOTSTRAP_SUPERUSERID);
  catalog::create_secret(options, keys);
  return text_datum(catalog::kSecretName);
}

void show_simple_secret(const Call& call) {
  call.require_admin();
  call.begin_rows();
  const auto options = catalog::find_secret_options();
  if (!options) return;
  const auto show = [](const auto& option) {
    return fmt("{} {}", option.first, enclose(option.second, '\''));
  };
  call.add_row(
      {text_datum(catalog::kSecretName), text_datum("S3"), text_datum(join(*options, ", ", show))});
}

Datum drop_simple_secret(const Call& call) {
  call.begin_admin_change();
  require_s3(call.text(0));
  if (!catalog::find_secret_options())
    throw Error(sqlstate::kUndefinedObject, "there is no S3 secret");
  const pg::AsRole as_superuser(BOOTSTRAP_SUPERUSERID);
  catalog::drop_secret();
  return text_datum(catalog::kSecretName);
}

}  // namespace

TARN_SQL_FUNCTION(create_simple_secret)
TARN_SQL_FUNCTION(show_simple_secret)
TARN_SQL_FUNCTION(drop_simple_secret)

}  // namespace tarn::metastore
