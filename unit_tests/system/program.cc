#include "system/program.h"

#include <fcntl.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/machine.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

Descriptor create(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

}  // namespace

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Words linksmith(const Words& arguments) {
  const char* const other_build = std::getenv("LINKSMITH_PROGRAM");
  return Words{other_build != nullptr ? other_build : LINKSMITH_PROGRAM} + arguments;
}

Words shell_in(const std::string& folder, const std::string& script) {
  const std::string program_folder = std::filesystem::path(linksmith({}).front()).parent_path();
  return {"bash", "-eo", "pipefail", "-c", "cd \"$0\"; PATH=$1:$PATH\n" + script, folder, program_folder};
}

std::string only_parsed(const std::string& line) {
  std::size_t end = line.size();
  for (const char* const rest : {" -- ", " |", " >", " &", " #"}) end = std::min(end, line.find(rest));
  return line.substr(0, end) + " --help";
}

bool eventually(const std::function<bool()>& condition) {
  for (const Time end = machine_time() + 120s; machine_time() < end; std::this_thread::sleep_for(10ms)) {
    if (condition()) return true;
  }
  return false;
}

// The shell notes its id and becomes the command, so that signals can reach the command itself.
Running::Running(const Words& command, int terminal, std::chrono::seconds life)
    : output_(create(scratch_.path("output"))),
      errors_(create(scratch_.path("errors"))),
      process_(Words{"timeout", "--signal=KILL", std::to_string(life.count()), "sh", "-c",
                     R"(echo $$ >"$0" && exec "$@")", scratch_.path("id")} +
                   command,
               {.output = output_.get(), .errors = terminal < 0 ? errors_.get() : terminal}) {}

// To `timeout`, SIGALRM means that the time is up.
Running::~Running() {
  process_.signal(SIGALRM);
  eventually([&] { return process_.status().has_value(); });
}

int Running::id() const {
  int number = 0;
  if (!eventually([&] { return static_cast<bool>(std::ifstream(scratch_.path("id")) >> number); })) {
    throw std::runtime_error("the command did not start");
  }
  return number;
}

bool Running::wait_for(const std::string& text) {
  const auto printed = [&] {
    return static_cast<bool>(
        contains(content_of(scratch_.path("output")) + content_of(scratch_.path("errors")), text));
  };
  eventually([&] { return process_.status() || printed(); });
  return printed();
}

testing::AssertionResult Running::ready() {
  if (wait_for("running with seed")) return testing::AssertionSuccess();
  return testing::AssertionFailure() << content_of(scratch_.path("errors"));
}

Outcome Running::finish() {
  EXPECT_TRUE(eventually([&] { return process_.status().has_value(); })) << "the command did not end";
  return {process_.status().value_or(-1), content_of(scratch_.path("output")),
          content_of(scratch_.path("errors"))};
}

Outcome Running::interrupt() {
  if (!process_.status()) kill(id(), SIGINT);
  return finish();
}

Outcome outcome_of(const Words& command) { return Running(command).finish(); }

std::string output_of(const Words& command) {
  const Outcome outcome = outcome_of(command);
  EXPECT_EQ(outcome.status, 0) << testing::PrintToString(command) << '\n' << outcome.output << outcome.errors;
  return outcome.output;
}

Json result_in(const Outcome& outcome) {
  EXPECT_FALSE(outcome.output.empty()) << outcome.errors;
  Json result = Json::parse(outcome.output);
  for (const Json& direction : result.at("directions")) {
    const auto count = [&](const char* key) { return direction.at(key).get<std::uint64_t>(); };
    std::uint64_t dropped = 0;
    for (const Json& reason : direction.at("dropped")) dropped += reason.get<std::uint64_t>();
    EXPECT_EQ(count("received") + count("duplicated"), count("sent") + dropped + count("in_flight"))
        << direction;
  }
  EXPECT_EQ(result.at("memory").at("mbufs_lost"), 0);
  return result;
}

}  // namespace linksmith
