// Holds the code in lib/ to the layers that its meson.build files declare.
#include <gtest/gtest.h>

#include <regex>
#include <set>

#include "support/scratch.h"
#include "system/program.h"

namespace linksmith {
namespace {

const std::filesystem::path lib_folder = LINKSMITH_SOURCE "/lib";

Words matches_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), {}};
}

// The strings in a list such as `uses = ['core', 'link']`.
Words meson_list(const std::filesystem::path& folder, const std::string& name) {
  const std::string text = content_of(folder / "meson.build");
  const std::size_t start = text.find('\n' + name + " = [");
  if (start == std::string::npos) return {};
  return matches_in(text.substr(start, text.find(']', start) - start), std::regex("'([^']+)'"));
}

// A subfolder without a meson.build belongs to the library above it.
std::string library_of(std::filesystem::path folder) {
  while (!folder.empty() && !exists(lib_folder / folder / "meson.build")) folder = folder.parent_path();
  return folder;
}

TEST(Layout, EachFolderIncludesExactlyWhatItDeclares) {
  const std::regex include(R"(#include "([a-z_/]+)/[a-z_]+\.h")");
  std::map<std::string, std::set<std::string>> included;
  for (const auto& file : std::filesystem::recursive_directory_iterator(lib_folder)) {
    const std::string own = library_of(file.path().parent_path().lexically_relative(lib_folder));
    if (file.is_directory() || own.empty() || own == ".") continue;
    const std::string text = content_of(file.path());
    std::set<std::string>& used = included[own];
    for (const std::string& folder : matches_in(text, include)) used.insert(library_of(folder));
    used.erase(own);
    EXPECT_TRUE(own.starts_with("io/") || !contains(text, "#include <rte_")) << file << " uses DPDK";
  }
  const Words folders = meson_list(lib_folder, "folders");
  EXPECT_EQ(included.size(), folders.size());
  for (const std::string& folder : folders) {
    const Words uses = meson_list(lib_folder / folder, "uses");
    EXPECT_EQ(included[folder], std::set(uses.begin(), uses.end())) << folder;
  }
}

TEST(Layout, NoToolUsesAnotherAndALinkReadsNoFile) {
  const std::regex tool("^tools/([a-z]+)");
  for (const std::string& folder : meson_list(lib_folder, "folders")) {
    for (const std::string& used : meson_list(lib_folder / folder, "uses")) {
      EXPECT_TRUE(!used.starts_with("tools/") || matches_in(used, tool) == matches_in(folder, tool))
          << folder << " uses " << used;
      EXPECT_FALSE(folder.starts_with("link") && (used == "core/files" || used == "core/process"))
          << folder << " uses " << used;
    }
  }
}

TEST(Layout, TheArchitecturePageNamesEveryFolder) {
  const std::string page = content_of(LINKSMITH_SOURCE "/docs/architecture.md");
  const Words folders = meson_list(lib_folder, "folders");
  ASSERT_FALSE(folders.empty());
  for (const std::string& folder : folders) EXPECT_TRUE(contains(page, "| `" + folder + "` |")) << folder;
}

}  // namespace
}  // namespace linksmith
