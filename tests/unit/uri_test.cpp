#include "storage/uri.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "storage/s3_config.h"

namespace tarn::storage {
namespace {

TEST(Uri, NamesACleanLocation) {
  EXPECT_EQ(location_of("file:///srv//a%20b/./c/"), "/srv/a b/c/");
  EXPECT_EQ(location_of("file:///100%/x.parquet"), "/100%/x.parquet");
  EXPECT_EQ(location_of("s3://lake"), "s3://lake/");
  EXPECT_EQ(location_of("s3://lake/a%20b/"), "s3://lake/a%20b/");
  EXPECT_EQ(location_of(file_uri("/é [x]/%41")), "/é [x]/%41");
}

TEST(Uri, RefusesWhatCouldLeadElsewhere) {
  for (const char* uri :
       {"/srv/a", "file://host/a", "http://host/a", "file:///a/../b", "file:///a/%2E%2E/b",
        "file:///a%0Ab", "file:///a%00", "s3:///a", "s3://key:secret@lake/", "s3://../a"}) {
    EXPECT_THROW(std::ignore = location_of(uri), Error) << uri;
  }
}

TEST(S3Config, HidesEveryCredential) {
  const S3Config config{.key_id = "KEY", .secret = "hush"};
  EXPECT_EQ(config.without_credentials("KEY/hush, KEYKEY"), "*/*, **");
}

}  // namespace
}  // namespace tarn::storage
