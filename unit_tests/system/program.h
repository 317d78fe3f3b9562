// Runs the built program, and other commands, as a user would.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/process/child_process.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith {

using Words = std::vector<std::string>;
using Json = nlohmann::json;

Words operator+(Words a, const Words& b);

// The program's path followed by `arguments`.
Words linksmith(const Words& arguments);

// A script in that folder, which ends at the first command that fails, and finds the program on its PATH.
Words shell_in(const std::string& folder, const std::string& script);
// A command line of the program's, changed so that its options are parsed and then only its help is printed.
std::string only_parsed(const std::string& line);

// Waits for a condition, for up to two minutes. False if it did not come.
bool eventually(const std::function<bool()>& condition);

struct Outcome {
  int status;
  std::string output;
  std::string errors;
};

// A command that is killed when this goes, or at the end of its life if the test itself has died.
class Running {
 public:
  // Standard error goes to `terminal` if there is one.
  explicit Running(const Words& command, int terminal = -1,
                   std::chrono::seconds life = std::chrono::minutes(4));
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  // Until it has printed `text`. False if it ends first.
  bool wait_for(const std::string& text);
  // Until `linksmith run` forwards.
  testing::AssertionResult ready();
  Outcome finish();
  Outcome interrupt();
  // The command's own process.
  int id() const;

 private:
  Scratch scratch_;
  Descriptor output_;
  Descriptor errors_;
  ChildProcess process_;
};

Outcome outcome_of(const Words& command);
// The standard output of a command that must succeed.
std::string output_of(const Words& command);

// Parses a run's result, and checks that its accounts balance and that every mbuf came back.
Json result_in(const Outcome& outcome);

}  // namespace linksmith
