// The manual's pages, in the source or as they are installed.
#pragma once

#include <regex>

#include "system/program.h"

namespace linksmith {

inline std::vector<std::filesystem::path> manual_pages(const std::filesystem::path& root) {
  std::vector pages{root / "README.md", root / "CHANGELOG.md", root / "CONTRIBUTING.md",
                    root / "patterns/README.md"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

// Each must lead to a file, and to a heading if it names one.
inline void expect_sound_links(const std::filesystem::path& root) {
  const std::regex link(R"(\]\(([^)#]*)#?([^)]*)\))");
  for (const std::filesystem::path& page : manual_pages(root)) {
    const std::string text = content_of(page);
    for (std::sregex_iterator match(text.begin(), text.end(), link), end; match != end; ++match) {
      const std::filesystem::path target = match->length(1) == 0 ? page : page.parent_path() / match->str(1);
      ASSERT_TRUE(exists(target)) << page << match->str();
      if (match->length(2) == 0) continue;
      const std::string anchors =
          output_of({"sed", "-n", "/^#/{s/^#* //; s/[^-a-zA-Z0-9_ ]//g; s/ /-/g; s/.*/<\\L&>/p}", target});
      EXPECT_TRUE(contains(anchors, '<' + match->str(2) + '>')) << page;
    }
  }
}

}  // namespace linksmith
