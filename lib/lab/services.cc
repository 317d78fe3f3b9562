#include "lab/services.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "base/child_process.h"
#include "base/listening.h"
#include "base/reading.h"
#include "base/units.h"
#include "lab/node_entry.h"
#include "lab/paths.h"

namespace linksmith {
namespace {

// Only its end, if it is long.
std::string log_text(const std::filesystem::path& path, std::streamoff most) {
  std::ifstream log(path, std::ios::ate);
  log.seekg(std::max<std::streamoff>(log.tellg() - most, 0));
  std::string text(static_cast<std::size_t>(most), '\0');
  text.resize(static_cast<std::size_t>(log.read(text.data(), most).gcount()));
  return text;
}

void redirect(int stream, const std::filesystem::path& path, int flags) {
  const Descriptor file(
      checked(open(path.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0666), "open " + path.string()));
  checked(dup2(file.get(), stream), "open " + path.string());
}

}  // namespace

pid_t Services::spawn(const Node& node, const std::vector<std::string>& command,
                      const std::filesystem::path& output) const {
  const std::uint32_t host = plan_.layout.host_by_name.at(node.name);
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "start a command");
  const Descriptor complaints(ends[0]);
  Descriptor complaint(ends[1]);
  const pid_t process = checked(fork(), "start a command");
  if (process == 0) {
    std::string cause;
    try {
      setsid();
      sigset_t none;
      sigemptyset(&none);
      sigprocmask(SIG_SETMASK, &none, nullptr);
      redirect(STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
      dup2(STDOUT_FILENO, STDERR_FILENO);
      enter_node(namespaces_.nodes[host].get(), node.name, hosts_file(plan_.topology, plan_.layout, host));
      checked(chdir(node.directory.c_str()), "enter " + node.directory.string());
      setrlimit(RLIMIT_NOFILE, &file_limit_);
      execute(command);
      checked(-1, fmt::format("start '{}'", command[0]));
    } catch (const std::exception& error) {
      cause = error.what();
    }
    _exit(write(complaint.get(), cause.data(), cause.size()) < 0 ? 126 : 127);
  }
  complaint = {};
  std::string cause(1024, '\0');
  const ssize_t size = read(complaints.get(), cause.data(), cause.size());
  if (size <= 0) return process;
  throw Error(ExitStatus::could_not_run, node.place,
              fmt::format("{}: {}", node.name, cause.substr(0, static_cast<std::size_t>(size))));
}

bool Services::listens(const Node& node, std::uint16_t port) const {
  const Visit visit(namespaces_, plan_.layout.host_by_name.at(node.name));
  return something_listens(port);
}

std::string Services::lacks(const Node& node, Time now) {
  if (!node.ready) return "";
  const Readiness& ready = *node.ready;
  if (ready.port && !listens(node, *ready.port))
    return fmt::format("nothing listens on port {}", *ready.port);
  if (!ready.output.empty() && log_text(plan_.log_of(node), mebibyte).find(ready.output) == std::string::npos)
    return fmt::format("it has not printed '{}'", ready.output);
  if (ready.command.empty() || check_status_ == 0) return "";
  if (check_ == 0 && now >= next_check_) {
    check_ = spawn(node, ready.command, "/dev/null");
    next_check_ = now + std::chrono::milliseconds(50);
  }
  return fmt::format("'{}' {}", ready.command[0],
                     check_status_ ? fmt::format("ends with status {}", *check_status_) : "has not ended");
}

std::string Services::last_words(const Node& node) const {
  if (node.start.empty()) return "";
  const std::string text = trimmed(log_text(plan_.log_of(node), 300));
  return fmt::format("; its log, {}, {}", plan_.log_of(node).string(),
                     text.empty() ? "is empty" : "ends: " + text.substr(text.rfind('\n') + 1));
}

bool Services::advance(Time now) {
  for (; turn_ < plan_.topology.described.size(); ++turn_, deadline_ = std::nullopt) {
    const Node& node = plan_.topology.described[turn_];
    if (!deadline_) {
      deadline_ = now + (node.ready ? node.ready->timeout : Duration::zero());
      check_status_ = std::nullopt;
      process_ = node.start.empty() ? 0 : spawn(node, node.start, plan_.log_of(node));
      started_.insert_or_assign(process_, Started{&node});
    }
    const std::string lack = lacks(node, now);
    if (lack.empty()) continue;
    // One that ends well may have left a server behind.
    const int status = started_.at(process_).status.value_or(0);
    if (status == 0 && now < *deadline_) return false;
    throw Error(ExitStatus::could_not_run, node.place,
                status != 0 ? fmt::format("{}: '{}' ended with status {} before it was ready{}", node.name,
                                          node.start[0], status, last_words(node))
                            : fmt::format("{} is not ready after {}: {}{}", node.name,
                                          to_text(node.ready->timeout), lack, last_words(node)));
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
  std::vector<std::string> lines;
  for (const auto& [process, started] : started_) {
    if (started.status.value_or(0) == 0 || lines.size() == most_listed) continue;
    lines.push_back(fmt::format("{}: '{}' ended with status {}{}", started.node->name, started.node->start[0],
                                *started.status, last_words(*started.node)));
  }
  return lines;
}

}  // namespace linksmith
