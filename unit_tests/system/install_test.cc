// What `meson install` puts in place, used from there; and the help that the manual page and completion come
// from.
#include <regex>

#include "system/hosts.h"
#include "system/manual.h"

namespace linksmith {
namespace {

// By command, such as "ctl set"; the program's own is under "".
std::map<std::string, std::string> all_help() {
  std::map<std::string, std::string> helps;
  for (std::vector<Words> left{{}}; !left.empty();) {
    const Words command = left.back();
    left.pop_back();
    std::string name;
    for (const std::string& word : command) name += (name.empty() ? "" : " ") + word;
    std::istringstream lines(helps[name] = output_of(linksmith(command + Words{"--help"})));
    bool lists_commands = false;
    for (std::string line; std::getline(lines, line);) {
      if (lists_commands && !line.empty())
        left.push_back(command + Words{line.substr(2, line.find(' ', 2) - 2)});
      lists_commands = line == "Commands:" || (lists_commands && !line.empty());
    }
  }
  return helps;
}

TEST(Help, EveryCommandHasAnExampleThatItCanParse) {
  const auto helps = all_help();
  EXPECT_EQ(helps.size(), 37U);
  for (const auto& [command, help] : helps) {
    const std::size_t examples = help.find("\nExample:\n  linksmith ");
    ASSERT_NE(examples, std::string::npos) << command;
    EXPECT_TRUE(contains(help.substr(examples), "linksmith " + command));
    std::istringstream lines(help.substr(examples + 10));
    for (std::string line; std::getline(lines, line);)
      EXPECT_TRUE(contains(output_of(shell_in("/", only_parsed(line))), "Usage: linksmith")) << line;
  }
}

TEST(Help, AFlagTakesTheSameInEveryCommand) {
  std::map<std::string, std::set<std::string>> forms;
  const std::regex option(R"(\n  (-\w \[ )?(--[-\w]+)( \])?( [^ a-z\n]+)?)");
  for (const auto& [command, help] : all_help()) {
    for (std::sregex_iterator match(help.begin(), help.end(), option), end; match != end; ++match)
      forms[(*match)[2]].insert(match->str().substr(3));
  }
  EXPECT_EQ(forms.extract("--out").mapped(),
            (std::set<std::string>{"-o [ --out ] DIR", "-o [ --out ] FILE"}));
  EXPECT_GT(forms.size(), 100U);
  for (const auto& [flag, own] : forms) EXPECT_EQ(own.size(), 1U) << testing::PrintToString(own);
}

TEST(Help, IsAlsoACommand) {
  EXPECT_EQ(output_of(linksmith({"help", "ctl", "set"})), output_of(linksmith({"ctl", "set", "--help"})));
}

TEST(Help, TheVersionNamesDpdkToo) {
  EXPECT_EQ(output_of(linksmith({"--version"})),
            "linksmith " LINKSMITH_VERSION " (DPDK " +
                output_of({"sh", "-c", "pkgconf --modversion libdpdk | tr -d '\\n'"}) + ")\n");
}

class Installed : public Isolated {
 protected:
  Installed() {
    output_of({"meson", "install", "-C", LINKSMITH_BUILD, "--no-rebuild", "--destdir", files.path("root")});
    std::filesystem::permissions(files.path("."), std::filesystem::perms::all);
  }

  std::string path(const std::string& name) const { return files.path("root" LINKSMITH_PREFIX "/" + name); }

  std::string completions(const std::string& line) const {
    constexpr const char* script = R"(source "$0"; read -ra COMP_WORDS <<<"$2"
      [[ $2 != *' ' ]] || COMP_WORDS+=('')
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      _linksmith "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo -n "${COMPREPLY[*]}")";
    return output_of({"env", "-C", path("share/linksmith"), "bash", "-c", script,
                      path("share/bash-completion/completions/linksmith"), path("bin/linksmith"), line});
  }

  Scratch files;
};

TEST_F(Installed, AnOrdinaryUserVerifiesAnExample) {
  // Root in a user namespace is an ordinary user already.
  const Words as_nobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  const Words user = outcome_of(as_nobody + Words{"true"}).status == 0 ? as_nobody : Words{};
  const Words verify{"env",
                     "-i",
                     "-C",
                     files.path("."),
                     path("bin/linksmith"),
                     "verify",
                     path("share/linksmith/configs/wan.yaml"),
                     "--seed",
                     "1",
                     "--out",
                     "results"};
  const std::string table = output_of(user + verify);
  EXPECT_EQ(Json::parse(content_of(files.path("results/results.json")))["verdict"], "pass") << table;
  EXPECT_TRUE(contains(content_of(files.path("results/report.html")), "backbone"));
  EXPECT_TRUE(contains(content_of(files.path("results/junit.xml")), "<testcase"));

  const Outcome again = outcome_of(user + verify);
  EXPECT_EQ(again.status, 2);
  EXPECT_TRUE(contains(again.errors, "results: it already holds 'results.json'"));
}

TEST_F(Installed, TheExamplesAreWholeAndTheManualsLinksLeadSomewhere) {
  for (const std::string folder : {"configs", "patterns", "guest"})
    output_of({"diff", "-r", "--exclude=README.md", LINKSMITH_SOURCE "/" + folder,
               path("share/linksmith/" + folder)});
  expect_sound_links(path("share/doc/linksmith"));
  output_of({path("share/linksmith/configs/bench/tools/cpu"), "--describe"});
  EXPECT_TRUE(Json::parse(content_of(path("share/linksmith/topology.schema.json"))).contains("$schema"));
  EXPECT_TRUE(contains(output_of({path("bin/linksmith-agent"), "--version"}), LINKSMITH_VERSION));
  const std::string unit = content_of(path("lib/systemd/system/linksmith.service"));
  std::smatch page;
  ASSERT_TRUE(std::regex_search(unit, page, std::regex("file:(.*)")));
  EXPECT_TRUE(std::filesystem::exists(files.path("root" + page.str(1))));
}

TEST_F(Installed, TheManPageHasEveryCommandAndFlag) {
  const Outcome shown = outcome_of(
      {"env", "MANWIDTH=500", "LC_ALL=C", "man", "--warnings", "-l", path("share/man/man1/linksmith.1")});
  EXPECT_EQ(shown.errors, "");
  const std::regex flag("--[-a-z0-9]+");
  for (const auto& [command, help] : all_help()) {
    const std::size_t section = command.empty() ? 0 : shown.output.find("\n   linksmith " + command + '\n');
    ASSERT_NE(section, std::string::npos) << command;
    const std::string own =
        shown.output.substr(section, shown.output.find("\n   linksmith ", section + 1) - section);
    for (std::sregex_token_iterator word(help.begin(), help.end(), flag), end; word != end; ++word)
      EXPECT_TRUE(contains(own, word->str())) << command;
  }
}

TEST_F(Installed, BashCompletesCommandsFlagsAndFiles) {
  EXPECT_EQ(completions("linksmith sh"), "shrink shadow");
  EXPECT_EQ(completions("linksmith --v"), "--version");
  EXPECT_EQ(completions("linksmith pattern "), "create import show");
  EXPECT_EQ(completions("linksmith ctl --name x s"), "set stats save stop");
  EXPECT_EQ(completions("linksmith ctl set wan --jitter-"),
            "--jitter-correlation --jitter-reorders --jitter-waits");
  EXPECT_EQ(completions("linksmith verify net.yaml --o"), "--out");
  EXPECT_EQ(completions("linksmith bench co"), "compare configs");
  EXPECT_EQ(completions("linksmith run net.yaml -- ping --"), "");
}

TEST_F(Installed, TheServicesCommandsRunAndReloadTheShippedBox) {
  const std::string unit = content_of(path("lib/systemd/system/linksmith.service"));
  const std::string box = files.write("box.yaml", content_of(path("share/linksmith/configs/box/box.yaml")));
  const auto command = [&](const std::string& key) {
    std::smatch line;
    EXPECT_TRUE(std::regex_search(unit, line, std::regex(key + "=(.*)")));
    Words words;
    std::istringstream given(line.str(1));
    for (std::string word; given >> word;)
      words.push_back(word == "/etc/linksmith/box.yaml" ? box
                      : words.empty()                   ? files.path("root" + word)
                                                        : word);
    return words;
  };
  // systemd sees only these stand-ins for what the service refers to, and none of this machine's own units.
  for (const std::string target : {"sysinit", "basic", "shutdown", "network", "multi-user"})
    files.write("units/" + target + ".target", "[Unit]\nDefaultDependencies=no\n");
  const Outcome checked_unit =
      outcome_of({"env", "SYSTEMD_UNIT_PATH=" + files.path("units"), "systemd-analyze", "verify", "--man=no",
                  files.write("linksmith.service",
                              std::regex_replace(unit, std::regex("=/[^ ]*/linksmith "), "=/bin/true "))});
  EXPECT_EQ(checked_unit.errors, "");
  EXPECT_EQ(checked_unit.status, 0);

  const Host left("eth1", 1);
  const Host right("eth2", 2);
  Running service(command("ExecStart"));
  ASSERT_TRUE(service.ready());
  files.write("box.yaml", std::regex_replace(content_of(box), std::regex("20ms"), "70ms"));
  EXPECT_TRUE(contains(output_of(command("ExecReload")), "delay: 70ms"));
  const std::string replies = output_of(left.in({"ping", "-c", "1", "-w", "60", "192.0.2.2"}));
  EXPECT_GE(figures_after("time=", replies).at(0), 140);
  kill(service.id(), SIGTERM);
  EXPECT_EQ(service.finish().status, 0);
}

}  // namespace
}  // namespace linksmith
