// What the command takes from its arguments and from HTTP requests.
#include <openssl/evp.h>

#include "common/authority.h"
#include "common/command.h"
#include "common/encoding.h"
#include "db/table_name.h"
#include "harness.h"
#include "serve/json_patch.h"
#include "serve/origin.h"

namespace tarn::fuzz {
namespace {

using cli::serve::HttpError;

// A Host and an Origin.
void check_authority(std::string_view input) {
  const std::string host = take_part(input);
  const std::string origin(input);
  const auto authority = cli::Authority::parse(host);
  if (authority) {
    require(authority->host.find_first_of("/@\\ \r\n") == std::string::npos);
    const auto again = cli::Authority::parse(authority->host + ":1").value();
    require(again.host == authority->host && again.port == 1);
  }
  const auto is_admitted = attempt<HttpError>([&] {
    const cli::serve::Request request{.headers = {{"host", host}, {"origin", origin}},
                                      .scheme = "http"};
    cli::serve::check_host_and_origin(request, {"lake.test"});
    return true;
  });
  if (!is_admitted) return;
  const std::string& name = authority.value().host;
  require(name == "lake.test" || name == "localhost" || name == "[::1]" ||
          (name.starts_with("127.") && name.find_first_not_of("0123456789.") == std::string::npos));
  require(origin.empty() || origin == "http://" + host || origin == "https://" + host);
}

void check_escapes(std::string_view input) {
  require(cli::percent_decode(cli::percent_encode(input)) == input);
  require(cli::percent_decode(input).value_or("").size() <= input.size());
  require(cli::base64_decode(input).value_or("").size() <= input.size());
  std::string base64((2 * input.size()) + 4, '\0');
  base64.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()),
                                reinterpret_cast<const unsigned char*>(input.begin()),
                                static_cast<int>(input.size())));
  require(cli::base64_decode(base64) == input);
  for (const unsigned char c : cli::printable(input)) require(c >= ' ' && c != 0x7F);
}

void check_table_name(std::string_view input) {
  using cli::db::TableName;
  const auto parse = [](std::string_view text) {
    return attempt<cli::Fatal>([&] { return TableName::parse(text); });
  };
  if (const auto name = parse(input)) {
    const TableName again = TableName::parse(name->sql());
    require(again.schema == name->schema && again.table == name->table);
  }
  const auto quoted = parse(cli::db::quote_name(input));
  require(quoted ? quoted->table == input : input.empty() || input.size() > 63);
}

// A document and a patch.
void check_json_patch(std::string_view input) {
  using cli::Json;
  const auto document = cli::parse_json(take_part(input));
  const auto patch = cli::parse_json(input);
  if (!document || !patch) return;
  const auto result = attempt<HttpError>([&] { return cli::serve::patched(*document, *patch); });
  if (!result) return;
  bool only_tests = true;
  for (const Json& operation : *patch) only_tests &= cli::text_member(operation, "op") == "test";
  if (only_tests) return require(result == document);
  // What was put last is there.
  Json test = patch->back();
  const std::string op = cli::text_member(test, "op");
  if ((op != "replace" && op != "add") || cli::text_member(test, "path").ends_with("/-")) return;
  test["op"] = "test";
  require(cli::serve::patched(*result, Json::array({test})) == result);
}

Seeds json_patch_seeds() {
  const std::string document = R"({"a":[1,{"b":null}],"c/~":"d"})"s + '\0';
  return {
      document + R"([{"op":"copy","from":"/a","path":"/a/-"},{"op":"remove","path":"/a/0"}])",
      document + R"([{"op":"move","from":"/c~1~0","path":"/a/1/b"}])",
      document + R"([{"op":"test","path":"/a/0","value":1.0}])",
      document + R"([{"op":"add","path":"/a/2","value":{}},{"op":"replace","path":"","value":2}])"};
}

const Registration kRequests{
    {"authority", check_authority,
     [] { return Seeds{"Lake.test:80\0https://Lake.test:80"s, "[::1]:8585", "127.0.0.1\0null"s}; }},
    {"escapes", check_escapes, [] { return Seeds{"a%2Fb%c3", "dXNlcjpwdw==", "\xC2\x9B\n"}; }},
    {"table_name", check_table_name, [] { return Seeds{"Sales.q-1", R"("a""b"."c.d")"}; }},
    {"json_patch", check_json_patch, json_patch_seeds},
};

}  // namespace
}  // namespace tarn::fuzz
