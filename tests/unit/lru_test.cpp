#include "base/lru.h"

#include <gtest/gtest.h>

namespace tarn {
namespace {

TEST(Lru, DropsWhatWasUnusedForLongestUntilTheRestFits) {
  Lru<char, int> cache(10);
  for (const char key : {'a', 'b', 'c'}) cache.add(key, std::make_shared<const int>(key), 3);
  const std::shared_ptr<const int> held = cache.find('b');
  ASSERT_TRUE(cache.find('a'));
  cache.add('d', std::make_shared<const int>(0), 7);
  EXPECT_FALSE(cache.find('b'));
  EXPECT_FALSE(cache.find('c'));
  EXPECT_EQ(*cache.find('a'), 'a');
  EXPECT_TRUE(cache.find('d'));
  EXPECT_EQ(*held, 'b');
}

TEST(Lru, IsUnchangedByAKnownKeyOrAValueThatCannotFit) {
  Lru<char, int> cache(10);
  cache.add('a', std::make_shared<const int>(1), 10);
  cache.add('a', std::make_shared<const int>(2), 1);
  cache.add('b', std::make_shared<const int>(3), 11);
  EXPECT_EQ(*cache.find('a'), 1);
  EXPECT_FALSE(cache.find('b'));
}

}  // namespace
}  // namespace tarn
