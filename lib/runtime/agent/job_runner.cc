#include "runtime/agent/job_runner.h"

#include <fmt/format.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <boost/algorithm/hex.hpp>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/machine.h"
#include "core/process/namespaces.h"
#include "core/spelling.h"
#include "core/stop_signal.h"
#include "runtime/agent/host.h"
#include "runtime/agent/service.h"

namespace linksmith::inline agent {
namespace {

using namespace std::chrono_literals;

void enter_private_network() {
  if (!enter_new_namespaces(CLONE_NEWNET))
    throw RunError(fmt::format("a private network needs root, or the right to make user namespaces ({})",
                               system_message(errno)));
  const Descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{.ifr_ifrn = {"lo"}, .ifr_ifru = {.ifru_flags = IFF_UP}};
  checked(ioctl(socket.get(), SIOCSIFFLAGS, &request), "bring up the private network's loopback");
}

// All agents on one machine share the run folder, so it may exist already.
void make_run_folder(const std::filesystem::path& path) {
  struct stat found{};
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) checked(-1, "make " + path.string());
  if (lstat(path.c_str(), &found) != 0 || !S_ISDIR(found.st_mode) || found.st_uid != geteuid())
    throw RunError(fmt::format(
        "{} is another user's; the agents that share a machine and use {{run}} must be one user's",
        path.string()));
}

Json json_of_tool(const ToolDescription& tool) {
  Json inputs = Json::object();
  for (const ToolInput& input : tool.inputs) inputs[input.name] = input.usual ? Json(*input.usual) : Json();
  return {{"name", tool.name},
          {"kind", name_of(tool.kind, tool_kind_names)},
          {"version", tool.version},
          {"inputs", inputs},
          {"fault", tool.fault}};
}

// The folder's files by name, hex-encoded. A file that would take the total over 64 MiB is null.
Json files_in(const std::filesystem::path& folder) {
  std::uint64_t room = 64 * mebibyte;
  Json files = Json::object();
  std::error_code error;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, error)) {
    if (!entry.is_regular_file(error) || files.size() == 100) continue;
    Json& content = files[entry.path().filename()];
    if (entry.file_size(error) > room) continue;
    std::string bytes(entry.file_size(error), '\0');
    std::ifstream(entry.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes));
    room -= bytes.size();
    content = boost::algorithm::hex(bytes);
  }
  return files;
}

}  // namespace

JobRunner::JobRunner() : cleanup_steps_(std::make_unique<Json>(Json::array())) {}

JobRunner::~JobRunner() {
  try {
    for (auto entry = jobs_.begin(); entry != jobs_.end();) {
      const bool is_service = !entry->second.service.empty();
      const std::uint64_t id = (entry++)->first;
      if (!is_service) forget(id);
    }
    for (const Json& step : *cleanup_steps_)
      Job(loop_, Job::program(step.at("command")), step.at("environment"), false)
          .await(from_seconds(step.at("timeout_s")));
    while (!jobs_.empty()) forget(jobs_.rbegin()->first);
    if (!run_folder_.empty()) remove_all(run_folder_);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "linksmith-agent: %s\n", error.what()));
  }
}

void JobRunner::add_methods(RpcMethods& methods) {
  const auto add = [&](const char* name, std::vector<std::string_view> parameters, auto run) {
    methods[name] = {std::move(parameters),
                     [run](const Json& params, Caller&) -> Json { return run(params); }};
  };
  add("open", {"run_folder", "directory", "tools", "private"},
      [this](const Json& params) { return open(params); });
  add("launch", {"job", "command", "environment", "service", "tool", "arguments"},
      [this](const Json& params) { return launch(params); });
  add("news", {"wait_s"}, [this](const Json& params) { return news(params); });
  add("stop", {"job"},
      [this](const Json& params) { return jobs_.at(params.at("job")).job->signal_all(SIGTERM), nullptr; });
  add("forget", {"job"}, [this](const Json& params) { return forget(params.at("job")); });
  add("bequeath", {"steps"},
      [this](const Json& params) { return *cleanup_steps_ = params.at("steps"), nullptr; });
}

Json JobRunner::open(const Json& params) {
  // Leave the client's process group, so that the agent survives a signal to that group and can clean up.
  setpgid(0, 0);
  catch_stop_signals();
  for (const int number : {SIGINT, SIGPIPE}) static_cast<void>(std::signal(number, [](int) {}));
  // ip, tcpdump and ovsdb-server are in sbin, which an ordinary user's PATH lacks.
  const char* const path = std::getenv("PATH");
  setenv("PATH", fmt::format("{}:/usr/sbin:/sbin", path == nullptr ? "/usr/bin:/bin" : path).c_str(), 1);
  // Another machine may not have the outline's folder.
  std::error_code absent;
  std::filesystem::current_path(params.at("directory").get<std::string>(), absent);
  if (params.at("private")) enter_private_network();
  is_private_ = params["private"];
  if (const std::string folder = params.at("run_folder"); !folder.empty()) {
    make_run_folder(folder);
    run_folder_ = folder;
  }
  Json tools = Json::array();
  if (params.contains("tools")) {
    for (const ToolDescription& tool : tool_registry_.emplace(params["tools"]).tools())
      tools.push_back(json_of_tool(tool));
  }
  is_open_ = true;
  return {{"version", agent_protocol},
          {"program", "linksmith-agent " LINKSMITH_VERSION},
          {"machine", machine_facts()},
          {"tools", tools},
          {"entered", !absent}};
}

Json JobRunner::launch(const Json& params) {
  if (!is_open_ || (params.contains("tool") && !tool_registry_)) throw InputError("call 'open' first");
  Entry entry{nullptr, params.value("service", ""), {}};
  if (params.contains("command")) {
    if (params["command"].empty()) throw InputError("the command is empty");
    entry.job =
        std::make_unique<Job>(loop_, Job::program(params["command"]), params.at("environment"), false);
  } else {
    ToolArguments arguments = params.at("arguments");
    const ToolValues values(arguments.begin(), arguments.end());
    for (const auto& [id, other] : jobs_) {
      if (params["tool"] != "process" || other.service.empty() || other.service != values.at("service"))
        continue;
      std::ranges::find(arguments, "pid", &ToolArguments::value_type::first)->second =
          std::to_string(other.job->id());
    }
    const std::function<int()> work = tool_registry_->work(params.at("tool"), arguments);
    std::string kept = std::filesystem::temp_directory_path() / "linksmith-files-XXXXXX";
    checked(mkdtemp(kept.data()) == nullptr ? -1 : 0, "make " + kept);
    entry.kept = kept;
    entry.job = std::make_unique<Job>(loop_, work, Environment{{"LINKSMITH_KEEP", kept}}, true, entry.kept);
  }
  jobs_.insert_or_assign(params.at("job"), std::move(entry));
  return nullptr;
}

// A long poll that returns early when a job exits. Output alone does not end it, since each reply costs CPU
// time on the machine being measured.
Json JobRunner::news(const Json& params) {
  const auto has_ended = [](const auto& job) { return job.second.job->status() && !job.second.end_told; };
  const Time end = machine_time() + from_seconds(std::clamp<double>(params.at("wait_s"), 0, 1));
  loop_.wait({});
  loop_.run_until([&] { return std::ranges::any_of(jobs_, has_ended); }, end);
  Json all = Json::array();
  for (auto& [id, entry] : jobs_) {
    if (entry.end_told) continue;
    Json lines = Json::array();
    for (const Job::Line& line : entry.job->take_lines()) lines.push_back({to_seconds(line.time), line.text});
    entry.end_told = entry.job->status().has_value();
    if (!entry.end_told && lines.empty() && entry.words_told == entry.job->stderr_tail()) continue;
    entry.words_told = entry.job->stderr_tail();
    all.push_back({{"job", id}, {"lines", std::move(lines)}, {"said", entry.words_told}});
    if (entry.end_told)
      all.back().update(
          {{"status", *entry.job->status()}, {"duration_s", to_seconds(entry.job->lifetime())}});
  }
  return all;
}

Json JobRunner::forget(std::uint64_t id) {
  const Entry entry = std::move(jobs_.at(id));
  jobs_.erase(id);
  entry.job->terminate(3s);
  Json remains = {{"said", entry.job->stderr_tail()}, {"files", files_in(entry.kept)}};
  std::error_code absent;
  remove_all(entry.kept, absent);
  return remains;
}

bool JobRunner::work_until_readable(int descriptor) {
  bool is_readable = false;
  EventLoop::Watch watch = loop_.on_readable(descriptor, [&] {
    is_readable = true;
    watch.reset();
  });
  while (!is_readable && stop_signal() == 0) loop_.wait(machine_time() + 200ms);
  return stop_signal() == 0;
}

}  // namespace linksmith::inline agent
