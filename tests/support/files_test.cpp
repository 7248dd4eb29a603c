#include "support/files.h"

#include <sys/resource.h>

#include <csignal>

#include "fails_with.h"
#include "support/digest.h"

namespace opgate {
namespace {

std::ptrdiff_t files_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

TEST(Files, AnAtomicWriteMakesFoldersAndKeepsLinksAndPermissions) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "new/er/file";
  write_atomically(file, "first");
  fs::permissions(file, fs::perms::owner_all);
  fs::create_symlink(file, folder.path() / "link");
  write_atomically(folder.path() / "link", "second");
  EXPECT_EQ(read_bytes(file), "second");
  EXPECT_TRUE(fs::is_symlink(folder.path() / "link"));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  EXPECT_EQ(files_in(file.parent_path()), 1);
}

TEST(Files, AWriteThatFailsHalfwayLeavesTheOldFileAndNoOther) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "file";
  write_atomically(file, "old");
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{100, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const auto refused = fails_with("cannot write", [&] { write_atomically(file, std::string(200, 'x')); });
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  EXPECT_TRUE(refused);
  EXPECT_EQ(read_bytes(file), "old");
  EXPECT_EQ(files_in(folder.path()), 1);
}

TEST(Files, ReadingNamesTheFileAndStopsAtTheLimit) {
  EXPECT_TRUE(fails_with("/no/such/file", [] { read_bytes("/no/such/file"); }));
  EXPECT_TRUE(fails_with("over the limit of 1 MiB", [] { read_bytes("/dev/zero", 1 << 20); }));
}

TEST(Files, InsideFollowsLinksAndWholeNames) {
  const TemporaryFolder folder;
  const fs::path head = folder.path() / "head";
  fs::create_directory(head);
  fs::create_directory_symlink(head, folder.path() / "link");
  EXPECT_TRUE(is_inside(head, head));
  EXPECT_TRUE(is_inside(folder.path() / "link/unmade", head));
  EXPECT_FALSE(is_inside(folder.path() / "head2", head));
  EXPECT_FALSE(is_inside(head / "..", head));
}

TEST(Digest, IsSha256OfTextAndOfAFileOfManyChunks) {
  // Both are examples of FIPS 180-2.
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  const TemporaryFolder folder;
  write_atomically(folder.path() / "file", std::string(1'000'000, 'a'));
  EXPECT_EQ(sha256_of_file(folder.path() / "file"),
            "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

}  // namespace
}  // namespace opgate
