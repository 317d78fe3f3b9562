// One step of the self-test, in a process of its own. DPDK starts only once in a process, and the report must
// outlive a driver that crashes or hangs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/process/child_process.h"

namespace linksmith::selftest {

struct StepResult {
  std::string name;
  int status = 0;
  std::string output;        // JSON, if the step got that far
  std::string log;           // its standard error, with DPDK's log
  bool was_stopped = false;  // by a stop signal to the self-test

  // Why it has no result, in its own words if it had any.
  std::string failure() const;
};

class Step {
 public:
  // `work` returns the step's output.
  Step(std::string name, const std::function<std::string()>& work);
  // Runs linksmith with these arguments.
  Step(std::string name, std::vector<std::string> arguments);

  void interrupt() const;
  // Waits for the step to end, and kills it if that takes longer than `timeout`. After a stop signal,
  // it gets SIGINT and a few seconds.
  StepResult finish(Duration timeout);

 private:
  std::string name_;
  Descriptor output_;
  Descriptor log_;
  ChildProcess process_;
};

}  // namespace linksmith::selftest
