// Follows the README and the tutorials as a reader would. A comment before a block says if it is not simply
// run.
#include <list>
#include <regex>

#include "system/hosts.h"
#include "system/late_machine.h"
#include "system/manual.h"

namespace linksmith {
namespace {

struct PageBlock {
  std::string note;
  std::string language;
  std::string text{};
};

std::vector<PageBlock> blocks_of(const std::filesystem::path& page) {
  std::vector<PageBlock> blocks;
  std::istringstream lines(content_of(page));
  std::string note;
  for (std::string line; std::getline(lines, line);) {
    EXPECT_FALSE(line.starts_with("    ")) << "a block without a fence would not be run: " << line;
    if (line.starts_with("<!-- ")) note = line.substr(5, line.size() - 9);
    if (!line.starts_with("```")) continue;
    blocks.push_back({std::exchange(note, ""), line.substr(3)});
    while (std::getline(lines, line) && line != "```") blocks.back().text += line + '\n';
  }
  return blocks;
}

class Manual : public Isolated {
 protected:
  Manual() {
    for (const std::string folder : {"configs", "patterns"})
      std::filesystem::create_directory_symlink(LINKSMITH_SOURCE "/" + folder, files.path(folder));
  }

  // The tests are root in their namespace already.
  Words shell(const std::string& script) const {
    return shell_in(files.path("."), std::regex_replace(script, std::regex("sudo "), ""));
  }

  // Returns how many blocks it ran.
  int follow(const std::string& page) {
    const Host left("eth1", 1);
    const Host right("eth2", 2);
    std::list<Running> lasting;
    std::string output;
    int ran = 0;
    for (const auto& [note, language, text] : blocks_of(LINKSMITH_SOURCE "/" + page)) {
      SCOPED_TRACE(text);
      if (language == "yaml") {
        files.write(text.substr(2, text.find('\n') - 2), text);
      } else if (language == "text") {
        EXPECT_TRUE(note == "figures vary" || output == text) << output;
      } else if (language != "sh" || note.starts_with("not run: ")) {
        parse_only(text);
      } else if (++ran; note == "keeps running") {
        EXPECT_TRUE(lasting.emplace_back(shell("exec " + text)).ready());
      } else {
        output = run(note, note == "on the left host" ? left.in(shell(text)) : shell(text));
      }
    }
    for (Running& command : lasting) EXPECT_EQ(command.finish().status, 0);
    return ran;
  }

  Scratch files;

 private:
  static std::string run(const std::string& note, const Words& command) {
    const Outcome outcome = outcome_of(command);
    const bool is_verdict = note == "its status is a verdict" &&
                            (outcome.status == 1 || outcome.status == 3) && !outcome.output.empty();
    EXPECT_TRUE(outcome.status == 0 || is_verdict) << outcome.status << outcome.output << outcome.errors;
    return outcome.output;
  }

  void parse_only(const std::string& script) const {
    std::istringstream lines(script);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("linksmith ") || line.starts_with("sudo linksmith "))
        output_of(shell(only_parsed(line)));
    }
  }
};

TEST_F(Manual, TheReadme) { EXPECT_EQ(follow("README.md"), 3); }
TEST_F(Manual, ABoxBetweenTwoNics) { EXPECT_EQ(follow("docs/tutorials/box.md"), 9); }
TEST_F(Manual, AVirtualSwitchBenchmark) {
  SKIP_IF_CPUS_ARE_STOLEN();
  EXPECT_EQ(follow("docs/tutorials/switch.md"), 5);
}
TEST_F(Manual, ARepeatableLossExperiment) { EXPECT_EQ(follow("docs/tutorials/loss.md"), 6); }

TEST(ManualPages, EveryLinkLeadsToAFileAndAHeading) { expect_sound_links(LINKSMITH_SOURCE); }

TEST(ManualPages, EveryCommandOfTheReferenceCanBeParsed) {
  const std::regex command(R"(\n    (?:sudo )?(?:build/)?(linksmith [^\n]*))");
  for (const std::filesystem::path& page : manual_pages(LINKSMITH_SOURCE)) {
    const std::string text = std::regex_replace(content_of(page), std::regex("\\\\\n"), "");
    for (std::sregex_token_iterator line(text.begin(), text.end(), command, 1), end; line != end; ++line)
      EXPECT_TRUE(contains(output_of(shell_in("/", only_parsed(*line))), "Usage: linksmith"))
          << page << *line;
  }
}

}  // namespace
}  // namespace linksmith
