// What must be refused of stored bytes and of answers. tests/fuzz looks for more.
#include <gtest/gtest.h>

#include "base/error.h"
#include "model/id_set.h"
#include "model/packed_rows.h"
#include "model/scalar.h"
#include "storage/s3_answer.h"

namespace tarn {
namespace {

template <typename Parse>
void expect_every_flipped_bit_refused(const std::string& bytes, Parse parse) {
  std::ignore = parse(bytes);
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string changed = bytes;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_THROW(std::ignore = parse(changed), Error) << bit;
  }
}

TEST(StoredBytes, EveryFlippedBitIsRefused) {
  expect_every_flipped_bit_refused(PackedRows{"\4", {"one", "two"}}.serialize(), PackedRows::parse);
  IdSet ids;
  for (const RowId id : {2, 4, 70'000}) ids.add(id);
  expect_every_flipped_bit_refused(ids.serialize(), IdSet::deserialize);
}

TEST(StoredBytes, WhatWouldIndexOutOfBoundsIsRefusedUnderARightSum) {
  EXPECT_THROW(std::ignore = PackedRows::parse(PackedRows{"\x40", {"one"}}.serialize()), Error);
  IdSet ids;
  ids.add(-1);
  EXPECT_THROW(std::ignore = IdSet::deserialize(ids.serialize()), Error);
}

TEST(StoredBytes, ABoundIsAValueOfItsType) {
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"int16", "32768"},
           {"int64", "9223372036854775808"},
           {"boolean", "2"},
           {"decimal(4,2)", "100"},
           {"date", "0000-01-01"},
           {"time", "-1:00:00"},
           {"timestamp", "2024-01-01 00:00:99999999999999999"}}) {
    EXPECT_FALSE(parse_scalar(text, Type::from_catalog_name(name))) << text;
  }
  for (const char* name : {"decimal(39,0)", "decimal(0,0)", "decimal(5,-1)", "list<decimal(5,6)>"})
    EXPECT_THROW(std::ignore = Type::from_catalog_name(name), Error) << name;
}

TEST(S3Listing, OnlyAWholeOneIsTaken) {
  const auto is_taken = [](const char* xml) {
    return storage::ListingPage::parse(xml, "").has_value();
  };
  EXPECT_TRUE(is_taken("<ListBucketResult><Key>a</Key></ListBucketResult>\n"));
  EXPECT_FALSE(is_taken("<ListBucketResult><Key>a</Key>"));
  EXPECT_FALSE(is_taken("<html>Sign in</html>"));
  EXPECT_FALSE(is_taken(""));
  EXPECT_FALSE(is_taken("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"));
}

}  // namespace
}  // namespace tarn
