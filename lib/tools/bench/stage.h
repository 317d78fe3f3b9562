// Runs an outline's steps, and keeps its services. When something has broken, it tears down and sets up anew.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/bench/agents.h"

namespace linksmith::bench {

class Stage : Immovable {
 public:
  using Warn = std::function<void(const std::string&)>;

  Stage(const Outline& outline, Agents& agents, Warn warn)
      : outline_(outline), agents_(agents), warn_(std::move(warn)) {}

  // These two throw a RunError for a step that fails, and when a stop is asked for.
  void set_up();
  void prepare(const Configuration& configuration);

  // The first service that no longer runs, with the cause; or nothing.
  std::string fault() const;

  // What the services that run last wrote to their standard error, to go after a cause; or nothing.
  std::string last_words() const;

  // It goes on past steps that fail, and warns of them. Does nothing unless set-up has begun.
  void tear_down();

 private:
  struct Service {
    const Step* step;
    JobId job;
    std::size_t level;  // 0 for set-up, then one for each section, and the last for the steps between trials
  };

  void run(const std::vector<Step>& steps, std::size_t level);
  // Returns what went wrong, or nothing.
  std::string run_to_end(const Step& step, const CommandWords& command, Time deadline);
  std::string start(const Step& step, std::size_t level);
  void stop_services(std::size_t from_level);
  void recover();

  const Outline& outline_;
  Agents& agents_;
  Warn warn_;
  bool has_begun_ = false;
  bool is_sound_ = false;  // no step has failed since set-up began
  bool is_fresh_ = true;   // no trial has run since
  bool is_tearing_down_ = false;
  std::vector<std::string> configured_;  // the keys of the sections that have run
  std::vector<Service> services_;
};

}  // namespace linksmith::bench
