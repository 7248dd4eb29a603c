#include "repo/tree_cache.h"

#include <gtest/gtest.h>

namespace opgate::repo {
namespace {

class TreeCache : public testing::Test {
 protected:
  CachedTree use(const std::string& name) {
    return cached_tree(folder_.path(), name, [&](const fs::path& tree) {
      ++builds_;
      write_atomically(tree / "library", name);
    });
  }
  void use_many_others(const std::string& prefix) {
    for (int i = 0; i < 12; ++i) use(prefix + std::to_string(i));
  }

  TemporaryFolder folder_;
  int builds_ = 0;
};

TEST_F(TreeCache, BuildsAgainOnlyWhenAFileIsLost) {
  const fs::path tree = use("a").tree;
  write_atomically(tree / "left by a kernel", "");
  use("a");
  EXPECT_EQ(builds_, 1);
  fs::remove(tree / "library");
  EXPECT_EQ(use("a").tree, tree);
  EXPECT_EQ(builds_, 2);
}

TEST_F(TreeCache, RemovesAnOldTreeOnlyOnceItIsOutOfUse) {
  CachedTree used = use("a");
  fs::last_write_time(folder_.path() / "a.lock", fs::file_time_type::clock::now() - std::chrono::hours(24));
  use_many_others("b");
  EXPECT_TRUE(fs::exists(used.tree / "library"));
  used.lease.reset();
  use("c");
  EXPECT_FALSE(fs::exists(used.tree));
}

TEST_F(TreeCache, LeavesADamagedTreeToItsUser) {
  const CachedTree used = use("a");
  write_atomically(used.tree / "library", "damaged");
  EXPECT_EQ(read_bytes(use("a").tree / "library"), "a");
  EXPECT_EQ(read_bytes(used.tree / "library"), "damaged");
}

}  // namespace
}  // namespace opgate::repo
