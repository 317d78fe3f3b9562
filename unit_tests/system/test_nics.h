// Runs the program on ports of the test driver (unit_tests/driver), and reads what that saw on its wires.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "system/program.h"

namespace linksmith {

class OnTestNics : public testing::Test {
 protected:
  struct Departure {
    std::uint32_t number;
    std::uint32_t flow;
    std::int64_t arrived;
    std::int64_t left;
  };

  ~OnTestNics() override {
    for (const std::string& name : cables_) shm_unlink(name.c_str());
  }

  static Words with_driver(const Words& words) {
    return linksmith(words + Words{"--eal", "-d " LINKSMITH_TEST_DRIVER});
  }

  // The devarg that joins two ports. One of them also needs "end=1".
  std::string new_cable() {
    return "cable=" + cables_.emplace_back("/linksmith-" + std::to_string(getpid()) + '-' +
                                           std::to_string(cables_.size()));
  }

  // Runs a link until the frames that `in` makes have passed. The result is valid however noisy the machine
  // is, unless frames are lost or `more` sets a limit on lateness.
  Outcome forward(const std::string& in, const std::string& out, Words more,
                  const std::string& duration = "1s") {
    if (std::ranges::count(more, "--max-lateness") == 0) more = more + Words{"--max-lateness", "10s"};
    return outcome_of(
        with_driver(Words{"run", "--json", "--seed", "1", "--duration", duration, "--port", "net_wire0," + in,
                          "--port", "net_wire1,log=" + files.path("log") + (out.empty() ? "" : "," + out)} +
                    more));
  }

  // In the order in which they left.
  std::vector<Departure> departures() {
    std::vector<Departure> all;
    pauses.clear();
    std::ifstream log(files.path("log"));
    for (std::string first; log >> first;) {
      if (first == "pause") {
        log >> pauses.emplace_back().first;
        log >> pauses.back().second;
        continue;
      }
      Departure& added = all.emplace_back(Departure{static_cast<std::uint32_t>(std::stoul(first)), 0, 0, 0});
      log >> added.flow >> added.arrived >> added.left;
    }
    std::ranges::stable_sort(all, {}, &Departure::left);
    return all;
  }

  // How late each frame left, but for those that the machine itself held up by pausing the worker for long.
  std::vector<std::int64_t> errors_from(std::int64_t delay) {
    std::vector<std::int64_t> errors;
    for (const Departure& frame : departures()) {
      const auto covers = [&](const auto& pause) {
        return frame.arrived + delay > pause.first && frame.arrived < pause.second + 500'000;
      };
      if (std::ranges::none_of(pauses, covers)) errors.push_back(frame.left - frame.arrived - delay);
    }
    std::ranges::sort(errors);
    return errors;
  }

  static bool warns(const Json& result, const std::string& text) {
    return result.at("warnings").dump().find(text) != std::string::npos;
  }

  Scratch files;
  std::vector<std::pair<std::int64_t, std::int64_t>>
      pauses;  // of over 150 us, as departures() last read them

 private:
  std::vector<std::string> cables_;
};

}  // namespace linksmith
