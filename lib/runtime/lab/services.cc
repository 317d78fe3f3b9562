#include "runtime/lab/services.h"

#include <fmt/format.h>

#include "core/process/child_process.h"
#include "core/process/listening.h"
#include "core/units.h"
#include "runtime/lab/guest_scripts.h"
#include "runtime/lab/node_entry.h"
#include "runtime/lab/paths.h"
#include "runtime/lab/spawn.h"

namespace linksmith::inline lab {

pid_t Services::spawn(const Node& node, const std::vector<std::string>& command,
                      const std::filesystem::path& output) const {
  const std::uint32_t host = host_of(node);
  return spawn_program(node, output, [&] {
    enter_node(namespaces_.nodes[host].get(), node.name, hosts_file(plan_.topology, plan_.layout, host));
    checked(chdir(node.directory.c_str()), "enter " + node.directory.string());
    setrlimit(RLIMIT_NOFILE, &file_limit_);
    execute(command);
  });
}

pid_t Services::start(const Node& node) const {
  if (node.start.empty()) return 0;
  return node.machine ? guests_.type(host_of(node), start_script(node.start), plan_.log_of(node))
                      : spawn(node, node.start, plan_.log_of(node));
}

bool Services::listens(const Node& node, std::uint16_t port) const {
  const NetnsGuard netns_guard(namespaces_, host_of(node));
  return something_listens(port);
}

std::string Services::unmet_condition(const Node& node, Time now) {
  if (!node.ready) return "";
  const Readiness& ready = *node.ready;
  std::string unheard = fmt::format("nothing listens on port {}", ready.port.value_or(0));
  if (ready.port && !node.machine && !listens(node, *ready.port)) return unheard;
  if (!ready.output.empty() && log_text(plan_.log_of(node), mebibyte).find(ready.output) == std::string::npos)
    return fmt::format("it has not printed '{}'", ready.output);
  if ((ready.command.empty() && !(ready.port && node.machine)) || check_status_ == 0) return "";
  if (check_ == 0 && now >= next_check_) {
    check_ = node.machine ? guests_.type(host_of(node), readiness_script(ready), "/dev/null")
                          : spawn(node, ready.command, "/dev/null");
    next_check_ = now + std::chrono::milliseconds(50);
  }
  if (ready.command.empty()) return unheard;
  return fmt::format("{}'{}' {}", ready.port && node.machine ? unheard + ", or " : "", ready.command[0],
                     check_status_ ? fmt::format("ends with status {}", *check_status_) : "has not ended");
}

std::string Services::log_tail(const Node& node) const {
  return node.start.empty() && !node.machine ? "" : quote_log_tail(plan_.log_of(node));
}

int Services::status_of(const Started& started) const {
  if (!started.node->machine || started.status != 0) return started.status.value_or(0);
  return start_status_in(log_text(plan_.log_of(*started.node), mebibyte)).value_or(0);
}

bool Services::advance(Time now) {
  for (; turn_ < plan_.topology.node_settings.size(); ++turn_, deadline_ = std::nullopt) {
    const Node& node = plan_.topology.node_settings[turn_];
    if (!plan_.makes(host_of(node)) || plan_.is_clone(host_of(node))) continue;
    if (node.machine && !guests_.is_up(host_of(node))) return false;
    if (!deadline_) {
      deadline_ = now + (node.ready ? node.ready->timeout : Duration::zero());
      check_status_ = std::nullopt;
      process_ = start(node);
      started_.insert_or_assign(process_, Started{&node});
    }
    // A guest's start command has not begun until the child that types it has exited.
    if (node.machine && process_ != 0 && !started_.at(process_).status) return false;
    const std::string lack = unmet_condition(node, now);
    if (lack.empty()) continue;
    // A command that exits with 0 may have started a daemon, so keep waiting.
    const int status = status_of(started_.at(process_));
    if (status == 0 && now < *deadline_) return false;
    throw Error(ExitStatus::could_not_run, node.place,
                status != 0 ? fmt::format("{}: '{}' ended with status {} before it was ready{}", node.name,
                                          node.start[0], status, log_tail(node))
                            : fmt::format("{} is not ready after {}: {}{}", node.name,
                                          to_text(node.ready->timeout), lack, log_tail(node)));
  }
  return true;
}

void Services::note_end(pid_t process, int status) {
  if (process == check_) std::tie(check_, check_status_) = std::pair(0, status);
  if (const auto found = started_.find(process); found != started_.end() && !found->second.status)
    found->second.status = status;
}

std::vector<std::string> Services::warnings() const {
  constexpr std::size_t most_listed = 20;
  std::vector<std::string> lines = guests_.warnings();
  for (const auto& [process, started] : started_) {
    const int status = status_of(started);
    if (status == 0 || lines.size() >= most_listed) continue;
    lines.push_back(fmt::format("{}: '{}' ended with status {}{}", started.node->name, started.node->start[0],
                                status, log_tail(*started.node)));
  }
  return lines;
}

}  // namespace linksmith::inline lab
