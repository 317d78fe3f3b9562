// Runs the nodes' start commands in file order. Later nodes wait until a node's readiness check passes.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/lab/builder.h"
#include "runtime/lab/guests.h"

namespace linksmith::inline lab {

// Used by the lab's init process (PID 1), which reaps all the lab's processes.
class Services {
 public:
  // Commands get `file_limit` as their limit on open files.
  Services(const LabPlan& plan, const LabNamespaces& namespaces, const Guests& guests, rlimit file_limit)
      : plan_(plan), namespaces_(namespaces), guests_(guests), file_limit_(file_limit) {}

  // Starts as many commands as it can without blocking. Returns true once every node is ready. Throws an
  // Error if a node fails or times out.
  bool advance(Time now);
  void note_end(pid_t process, int status);
  // One warning for each start command that failed and each VM that exited.
  std::vector<std::string> warnings() const;

 private:
  struct Started {
    const Node* node;
    std::optional<int> status{};
  };

  pid_t spawn(const Node& node, const std::vector<std::string>& command,
              const std::filesystem::path& output) const;
  pid_t start(const Node& node) const;
  // The start command's exit status, or 0 while it runs.
  int status_of(const Started& started) const;
  std::uint32_t host_of(const Node& node) const { return plan_.layout.host_by_name.at(node.name); }
  // Describes the readiness condition that the node has not met yet. Empty if the node is ready.
  std::string unmet_condition(const Node& node, Time now);
  bool listens(const Node& node, std::uint16_t port) const;
  std::string log_tail(const Node& node) const;

  const LabPlan& plan_;
  const LabNamespaces& namespaces_;
  const Guests& guests_;
  rlimit file_limit_;
  std::map<pid_t, Started> started_;
  // The state of the node that is being started.
  std::size_t turn_ = 0;
  std::optional<Time> deadline_;
  pid_t process_ = 0;
  pid_t check_ = 0;
  std::optional<int> check_status_;
  Time next_check_{};
};

}  // namespace linksmith::inline lab
