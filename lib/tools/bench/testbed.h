// The testbed runs an outline's set-up, configure and tear-down steps, and tracks the services that they
// start. After a failure, it tears down and sets up again.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/bench/agents.h"

namespace linksmith::bench {

class Testbed : Immovable {
 public:
  using Warn = std::function<void(const std::string&)>;

  Testbed(const Outline& outline, Agents& agents, Warn warn)
      : outline_(outline), agents_(agents), warn_(std::move(warn)) {}

  // set_up() and prepare() throw a RunError if a step fails or a stop signal arrives.
  void set_up();
  void prepare(const Configuration& configuration);

  // Describes the first service that has exited, with the cause. Empty if all are running.
  std::string fault() const;

  // The latest stderr output of the running services, to append to an error message. May be empty.
  std::string service_stderr() const;

  // A failed step only causes a warning. Does nothing unless set-up has begun.
  void tear_down();

 private:
  struct Service {
    const Step* step;
    JobId job;
    std::size_t level;  // 0 for set-up, then one per configure section, and last the `between` steps
  };

  void run(const std::vector<Step>& steps, std::size_t level);
  // Returns an error message, or an empty string on success.
  std::string run_to_end(const Step& step, const CommandWords& command, Time deadline);
  std::string start(const Step& step, std::size_t level);
  void stop_services(std::size_t from_level);
  void recover();

  const Outline& outline_;
  Agents& agents_;
  Warn warn_;
  bool has_begun_ = false;
  bool is_healthy_ = false;  // no step has failed since set-up began
  bool is_fresh_ = true;     // no trial has run since set-up
  bool is_tearing_down_ = false;
  std::vector<std::string> configured_;  // the keys of the sections that have run
  std::vector<Service> services_;
};

}  // namespace linksmith::bench
