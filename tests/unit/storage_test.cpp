#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "storage/write_marker.h"

namespace tarn::storage {
namespace {

using Paths = std::vector<std::string>;

class WriteMarkerTest : public testing::Test {
 protected:
  void SetUp() override { create_folder(folder_, S_IRWXU, false); }
  void TearDown() override { remove_path(folder_); }

  [[nodiscard]] auto create() const { return WriteMarker::create(folder_, "m", S_IRWXU, true); }
  [[nodiscard]] auto claim() const { return WriteMarker::claim_abandoned(folder_); }

  std::string folder_ = testing::TempDir() + "tarn-markers-" + std::to_string(getpid()) + "/";
};

TEST_F(WriteMarkerTest, CanBeClaimedOnceAndOnlyAfterItsWriterIsGone) {
  auto writer = create();
  writer->add("a.parquet");
  writer->add("b.parquet");
  EXPECT_TRUE(claim().empty());
  writer.reset();
  const auto claimed = claim();
  ASSERT_EQ(claimed.size(), 1U);
  EXPECT_EQ(claimed[0]->paths(), (Paths{"a.parquet", "b.parquet"}));
  EXPECT_TRUE(claim().empty());
}

TEST_F(WriteMarkerTest, LeavesNothingWhenRemoved) {
  create()->remove();
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
}

TEST_F(WriteMarkerTest, TornLineDoesNotSpoilTheNextPath) {
  auto writer = create();
  std::ofstream(std::filesystem::directory_iterator(folder_)->path(), std::ios::app) << "\na.par";
  writer->add("b.parquet");
  writer.reset();
  EXPECT_EQ(claim().at(0)->paths(), (Paths{"a.par", "b.parquet"}));
}

TEST_F(WriteMarkerTest, ClaimsNeitherOtherFilesNorAMissingFolder) {
  std::ofstream(folder_ + "notes.txt") << "a.parquet\n";
  EXPECT_TRUE(claim().empty());
  EXPECT_TRUE(WriteMarker::claim_abandoned(folder_ + "missing/").empty());
}

}  // namespace
}  // namespace tarn::storage
