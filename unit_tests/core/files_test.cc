#include "core/files/output_file.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith {
namespace {

namespace fs = std::filesystem;

TEST(OutputFile, AppearsOnlyWhenCommitted) {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  {
    const OutputFile abandoned(path, {});
    abandoned.write("half");
  }
  EXPECT_EQ(content_of(path), "old");
  OutputFile file(path, {});
  file.write("new");
  EXPECT_EQ(content_of(path), "old");
  file.commit();
  EXPECT_EQ(content_of(path), "new");
  EXPECT_EQ(scratch.names(), std::set<std::string>{"out"});
}

TEST(OutputFile, NeverReplacesAnInputUnderAnyName) {
  const Scratch scratch;
  const std::vector<fs::path> inputs{scratch.write("in", "data")};
  fs::create_symlink("in", scratch.path("soft"));
  fs::create_hard_link(inputs[0], scratch.path("hard"));
  for (const char* name : {"in", "./in", "soft", "hard"}) {
    EXPECT_TRUE(contains(refusal([&] { const OutputFile file(scratch.path(name), inputs); }),
                         "would overwrite the input"));
  }
}

TEST(OutputFile, WritesThroughALinkAndKeepsPermissions) {
  const Scratch scratch;
  const std::string path = scratch.write("real", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", scratch.path("link"));
  OutputFile file(scratch.path("link"), {});
  file.write("new");
  file.commit();
  EXPECT_EQ(content_of(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(OutputFile, NamesWhyItCannotWrite) {
  const Scratch scratch;
  EXPECT_TRUE(contains(refusal([&] { const OutputFile file(scratch.path("no/out"), {}); }), "No such file"));
  EXPECT_TRUE(contains(refusal([&] { const OutputFile file(scratch.path(""), {}); }), "Is a directory"));
  EXPECT_TRUE(contains(refusal([] { OutputFile("/dev/full", {}).write("x"); }, ExitStatus::could_not_run),
                       "No space"));
}

TEST(InputFile, HashesAndLimits) {
  const Scratch scratch;
  // FIPS 180-2, appendix B.1.
  EXPECT_EQ(digest_input(scratch.write("abc", "abc")).sha256,
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_TRUE(contains(refusal([] { read_input("/dev/zero", mebibyte); }), "over the limit of 1 MiB"));
}

}  // namespace
}  // namespace linksmith
