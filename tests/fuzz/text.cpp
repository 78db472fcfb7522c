// Short texts that the extension gets from users, S3 services and its catalog.
#include <cmath>
#include <cstdlib>

#include "base/bytes.h"
#include "base/decimal.h"
#include "base/format.h"
#include "base/utf8.h"
#include "harness.h"
#include "iceberg/name_mapping.h"
#include "storage/s3_answer.h"
#include "storage/uri.h"

namespace tarn::fuzz {
namespace {

// Hive folders are written and read by the same percent-encoding.
void check_uri(std::string_view input) {
  require(storage::percent_decode(storage::percent_encode(input)) == input);
  require(!storage::percent_encode(input).contains('/'));
  const auto location = attempt([&] { return storage::location_of(input); });
  if (!location) return;
  const bool is_on_s3 = storage::is_on_s3(*location);
  const std::string path = is_on_s3 ? '/' + storage::object_name(*location).key : *location;
  require(path.starts_with('/') && !path.contains("//") && !(path + '/').contains("/../"));
  for (const unsigned char c : path) require(c >= ' ');
  require(storage::location_of(is_on_s3 ? *location : storage::file_uri(path)) == location);
}

void check_bytes(std::string_view input) {
  require(from_hex(to_hex(input)) == input);
  if (const auto bytes = from_hex(input)) require(bytes->size() * 2 == input.size());
  while (!input.empty()) {
    const char32_t code = take_character(input) % (kLastCodePoint + 1);
    std::string character;
    append_utf8(character, code);
    std::string_view rest = character;
    require(take_character(rest) == code && rest.empty());
  }
}

long double approximate(Decimal value) {
  return std::strtold(format_decimal(value).c_str(), nullptr);
}

// To half a unit of the last place, as far as a long double can tell.
bool is_near(Decimal value, long double expected) {
  return std::abs(approximate(value) - expected) <=
         (0.501L * std::pow(10.0L, -value.scale)) + (std::abs(expected) * 1e-17L);
}

// Two numbers.
void check_decimal(std::string_view input) {
  const std::string text = take_part(input);
  const auto value = parse_decimal(text);
  if (!value) return;
  require(parse_decimal(format_decimal(*value)) == value);
  require(approximate(*value) == std::strtold(text.c_str(), nullptr));
  if (const auto root = square_root(*value))
    require(is_near(*root, std::sqrt(approximate(*value))));
  const auto other = parse_decimal(input);
  if (!other) return;
  if (const auto rescaled = rescale(*value, other->scale))
    require(rescale({*rescaled, other->scale}, value->scale) == value->unscaled);
  if (const auto quotient = divide(*value, *other))
    require(is_near(*quotient, approximate(*value) / approximate(*other)));
}

std::string listing_of(std::string_view name) {
  return fmt(
      "<ListBucketResult><Prefix>in%2F</Prefix><IsTruncated>true</IsTruncated>"
      "<NextContinuationToken>t</NextContinuationToken>"
      "<Contents><Key>in%2F{}</Key></Contents></ListBucketResult>",
      storage::percent_encode(name));
}

// The input is an answer, and then the name of a file in one.
void check_s3_answer(std::string_view input) {
  using storage::ListingPage;
  require(!storage::error_code(input).contains('<'));
  if (const auto page = ListingPage::parse(input, "in/")) {
    for (const std::string& name : page->names) require(!name.empty());
  }
  if (input.empty()) return;
  const std::string xml = listing_of(input);
  const ListingPage page = ListingPage::parse(xml, "in/").value();
  require(page.names.size() == 1 && page.names[0] == input && page.continuation == "t");
  require(!ListingPage::parse(xml.substr(0, input.size()), "in/"));
}

void check_name_mapping(std::string_view input) {
  using iceberg::NameMapping;
  const auto mapping = attempt<std::exception>([&] { return NameMapping(std::string(input)); });
  if (mapping) require(NameMapping(mapping->json()).json() == mapping->json());
}

const Registration kText{
    {"uri", check_uri,
     [] { return Seeds{"file:///a%20b/./c//%2e/", "s3://bucket/k=v/x.parquet"}; }},
    {"bytes", check_bytes, [] { return Seeds{"00fF7a", "aé€😀"}; }},
    {"decimal", check_decimal,
     [] { return Seeds{"12.50\0-3"s, "99999999999999999999999999999999999999\0.0000007"s}; }},
    {"s3_answer", check_s3_answer,
     [] { return Seeds{listing_of("a b+c"), "<Error><Code>NoSuchKey</Code></Error>"}; }},
    {"name_mapping", check_name_mapping,
     [] { return Seeds{R"([{"field-id":1,"names":["a","É"]},{"field-id":2,"names":["b"]}])"}; }},
};

}  // namespace
}  // namespace tarn::fuzz
