#include "tools/matrix/host_scheduler.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <nlohmann/json.hpp>

#include "core/decimal_value.h"
#include "core/draw.h"
#include "core/files/output_file.h"
#include "model/yaml_format/writers.h"
#include "tools/matrix/command_values.h"
#include "tools/matrix/lab_config_builder.h"
#include "tools/matrix/lab_run.h"
#include "tools/matrix/lab_topology.h"
#include "tools/matrix/standalone_cell.h"

namespace linksmith::matrix {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

CommandWords step_words(const Command& step, const HostPlan& host) {
  return filled(step, overlaid(host.setting.inputs, {{"host", host.name}}));
}

// Decides whether a host has the CPU and memory for one more lab.
class Headroom {
 public:
  void update(const AgentLink::Load& load) {
    constexpr Duration window = 200ms;
    latest_ = load;
    samples_.emplace_back(machine_time(), load.ticks);
    while (samples_.size() > 2 && machine_time() - samples_[1].first > window) samples_.pop_front();
  }

  bool admits(unsigned running, unsigned starting) const {
    constexpr std::uint64_t memory_a_lab = 256 * mebibyte;
    const double idle_cpus = latest_.cpus * latest_.ticks.idle_share_since(samples_.front().second);
    return running == 0 || (running < limit_ && starting < latest_.cpus && idle_cpus >= 0.5 &&
                            latest_.memory > (starting + 2) * memory_a_lab);
  }

  void note_good_run() noexcept { ++limit_; }
  void note_spoiled_run(unsigned beside) noexcept {
    limit_ = std::min(limit_, std::max(1U, (beside + 1) * 3 / 4));
  }

  Duration clock_shift() const noexcept { return latest_.clock_shift; }

 private:
  AgentLink::Load latest_{};
  std::deque<std::pair<Time, CpuTicks>> samples_;
  unsigned limit_ = 1000;
};

class HostScheduler {
 public:
  HostScheduler(const HostPlan& host, JobQueue::JobFilter job_filter, MatrixCoordinator& coordinator)
      : host_(host),
        job_filter_(job_filter),
        coordinator_(coordinator),
        agent_(host.name, host.agent_commands) {}

  ~HostScheduler() {
    for (const Lab& lab : labs_) coordinator_.queue().put_back(lab.lab_job);
  }

  void work() {
    coordinator_.note_machine(host_.name, open_host(agent_, host_, plan(), run_folder_));
    const CommandWords clean = step_words(host_.setting.clean, host_);
    if (!clean.empty())
      agent_.set_cleanup_steps(
          AgentLink::only, std::array{CleanupStep{clean, host_.setting.environment, plan().step_timeout}});
    try {
      run_labs();
    } catch (const std::exception&) {
      if (!agent_.is_lost()) wind_down();
      throw;
    }
    wind_down();
  }

 private:
  struct Lab {
    LabJob lab_job;
    std::string work;  // within the run folder
    std::uint64_t job = 0;
    unsigned beside = 0;
    CommandWords test{};
  };

  const Plan& plan() const noexcept { return coordinator_.plan(); }

  void run_labs() {
    build_on_host(agent_, host_, coordinator_);
    find_program();
    for (const auto& [original, copy] : coordinator_.copies()) {
      if (!host_.is_local) agent_.store(copy, read_input(coordinator_.folder() / copy, 4 * gibibyte));
    }
    while (!coordinator_.is_cancelled() && coordinator_.queue().has_work_for(job_filter_)) {
      headroom_.update(agent_.load());
      start_one();
      agent_.listen(AgentLink::only,
                    starting() != 0 || labs_.empty() || coordinator_.queue().has_waiting() ? 20ms : 200ms);
      collect();
    }
  }

  void wind_down() {
    agent_.forget_all();
    agent_.set_cleanup_steps(AgentLink::only, {});
    clean_host(agent_, host_, coordinator_);
  }

  void find_program() {
    program_ = fs::read_symlink("/proc/self/exe");
    if (host_.is_local && host_.program.empty()) return;
    std::string said;
    for (const std::string& path : host_.program.empty() ? std::vector<std::string>{program_, "linksmith"}
                                                         : std::vector{host_.program}) {
      const JobId job = agent_.launch(AgentLink::only, {program_ = path, "--version"}, {});
      said = agent_.finish(job, machine_time() + 30s, [] { return false; }).said;
      if (said.starts_with("linksmith " LINKSMITH_VERSION " ")) return;
    }
    throw HostLost("it needs linksmith " LINKSMITH_VERSION
                   " on its PATH, or at the path that its key 'linksmith' gives" +
                   error_suffix(said));
  }

  unsigned starting() const {
    return static_cast<unsigned>(std::ranges::count_if(labs_, [&](const Lab& lab) {
      return agent_.job(lab.job).said.find(lab_is_under_way) == std::string::npos;
    }));
  }

  void start_one() {
    const auto running = static_cast<unsigned>(labs_.size());
    if (running >= host_.setting.jobs.value_or(running + 1) || !headroom_.admits(running, starting()) ||
        std::ranges::any_of(labs_, [&](const Lab& lab) { return lab.lab_job.most_beside < running; }))
      return;
    const std::optional<LabJob> lab_job = coordinator_.queue().take(job_filter_, running);
    if (!lab_job) return;
    const LabRoster roster(plan(), coordinator_.lab_spec(*lab_job));
    if (const std::string obstacle = coordinator_.real_host_fault(roster); !obstacle.empty())
      return coordinator_.give_up(*lab_job, RunVerdict::skipped, obstacle, {});
    labs_.push_back({*lab_job, std::to_string(++started_)});
    for (Lab& lab : labs_) lab.beside = std::max(lab.beside, running);
    launch(labs_.back(), roster);
  }

  void launch(Lab& lab, const LabRoster& roster) {
    const LabSpec& lab_spec = coordinator_.lab_spec(lab.lab_job);
    const fs::path folder = coordinator_.folder() / lab_spec.folder();
    Topology topology = topology_of(plan(), roster, lab_spec.seed);
    const auto text_with_files_in = [&](const fs::path& home) {
      return topology_as_yaml_naming(
          topology, [&](const fs::path& path) { return home / coordinator_.copies().at(path); });
    };
    agent_.store(lab.work + "/topology.yaml",
                 text_with_files_in(host_.is_local ? coordinator_.folder() : run_folder_));
    LabConfig config = lab_config_of(plan(), lab_spec, roster, topology, host_, run_folder_ / lab.work,
                                     lab.lab_job.attempts);
    lab.test = make_standalone(plan(), host_, config, topology);
    remove_all(folder);
    create_directory(folder);
    write_file(folder / "topology.yaml", text_with_files_in("../.."));
    config.folder = host_.is_local ? folder : run_folder_ / lab_spec.folder();
    config.is_roomy = roster.members.size() > 10 || lab.lab_job.most_beside < 2;
    config.clock_shift_ns = host_.is_local ? 0 : headroom_.clock_shift().count();
    agent_.store(lab.work + "/order.json", encode(config));
    lab.job = agent_.launch(AgentLink::only, {program_, "matrix", "--lab", config.work + "/order.json"}, {});
  }

  void fetch_results(const fs::path& folder) {
    const Json files = agent_.call("list", {{"path", folder}});
    for (const std::string name : files) {
      agent_.fetch(folder / name, coordinator_.folder() / folder / fs::path(name).filename());
    }
  }

  void collect() {
    for (auto lab = labs_.begin(); lab != labs_.end();) {
      if (!agent_.job(lab->job).status) {
        ++lab;
        continue;
      }
      const RemoteJob end = agent_.forget(lab->job);
      const fs::path folder = coordinator_.lab_spec(lab->lab_job).folder();
      if (!host_.is_local && end.status == 0) fetch_results(folder);
      if (!host_.is_local) agent_.call("remove", {{"path", folder}});
      agent_.call("remove", {{"path", lab->work}});
      std::optional<LabOutcome> outcome;
      if (const fs::path file = coordinator_.folder() / folder / lab_outcome_file; end.status == 0) {
        outcome = decode_outcome(read_input(file, 4 * gibibyte));
        remove(file);
      }
      const Lab ended = *lab;
      lab = labs_.erase(lab);
      outcome ? settle(ended, std::move(*outcome)) : settle_failure(ended, end);
    }
  }

  // Requeues the lab and returns true, unless it has used up its attempts.
  bool tries_again(const Lab& lab, const std::string& why) {
    LabJob lab_job = lab.lab_job;
    ++lab_job.attempts;
    if (!lab_job.try_again(lab.beside)) return false;
    if (lab.beside != 0) headroom_.note_spoiled_run(lab.beside);
    coordinator_.say(fmt::format("{} runs again{}: {}", coordinator_.lab_spec(lab_job).name,
                                 lab.beside == 0 ? "" : " with less beside it",
                                 why.substr(0, why.find("; "))));
    coordinator_.queue().put_back(lab_job);
    return true;
  }

  RunContext context_of(const Lab& lab) const {
    return {host_.name, lab.lab_job.attempts + 1, lab.beside, lab.test};
  }

  void settle(const Lab& lab, LabOutcome outcome) {
    has_made_a_lab_ = true;
    const std::string doubt = !outcome.spoiled.empty() || lab.beside == 0 ? outcome.spoiled : outcome.starved;
    if (!doubt.empty() && tries_again(lab, doubt)) return;
    if (doubt.empty()) headroom_.note_good_run();
    coordinator_.take(lab.lab_job, std::move(outcome), context_of(lab));
  }

  void settle_failure(const Lab& lab, const RemoteJob& end) {
    std::string why = trimmed(end.said);
    why.erase(0, why.rfind('\n') + 1);
    if (why.starts_with("linksmith: ")) why.erase(0, why.find(' ') + 1);
    if (why.empty() || why == lab_is_under_way)
      why = "the lab's process " + exit_status_text(end.status.value_or(0));
    const bool is_bad_input = end.status == static_cast<int>(ExitStatus::bad_input);
    if (!is_bad_input && lab.beside != 0 && tries_again(lab, why)) return;
    // The fault may be the host's or the cell's. Requeue the lab, and drop the host if it keeps failing.
    if (!is_bad_input && !has_made_a_lab_ && !host_.is_local) {
      coordinator_.queue().put_back(lab.lab_job);
      if (++failures_ == 3) throw HostLost("it cannot make a lab: " + why);
      return;
    }
    coordinator_.give_up(lab.lab_job, RunVerdict::inconclusive, "its lab could not run: " + why,
                         context_of(lab));
  }

  const HostPlan& host_;
  JobQueue::JobFilter job_filter_;
  MatrixCoordinator& coordinator_;
  AgentLink agent_;
  // The path is short because it holds Unix sockets, and needs no quoting because scripts receive it.
  fs::path run_folder_ = fmt::format("/tmp/linksmith-matrix-{:08x}", fresh_seed());
  std::string program_;
  Headroom headroom_;
  std::list<Lab> labs_;
  std::uint64_t started_ = 0;
  bool has_made_a_lab_ = false;
  unsigned failures_ = 0;  // failures before the host's first successful lab
};

}  // namespace

void run_host_scheduler(const HostPlan& host, JobQueue::JobFilter job_filter,
                        MatrixCoordinator& coordinator) {
  HostScheduler(host, job_filter, coordinator).work();
}

std::map<std::string, std::string> open_host(AgentLink& agent, const HostPlan& host, const Plan& plan,
                                             const std::string& run_folder) {
  return agent.open(run_folder, directory_on(host, plan), !host.directory.empty(), false);
}

void build_on_host(AgentLink& agent, const HostPlan& host, MatrixCoordinator& coordinator) {
  if (host.setting.build.value.empty()) return;
  coordinator.say(host.is_local ? "building" : fmt::format("building on '{}'", host.name));
  const std::string failure = agent.run_step(step_words(host.setting.build, host), host.setting.environment,
                                             coordinator.plan().step_timeout);
  if (!failure.empty()) throw HostLost(fmt::format("{} {}", host.setting.build.place.text, failure));
}

void clean_host(AgentLink& agent, const HostPlan& host, MatrixCoordinator& coordinator) {
  const std::string failure = agent.run_step(step_words(host.setting.clean, host), host.setting.environment,
                                             coordinator.plan().step_timeout, false);
  if (!failure.empty())
    coordinator.warn(fmt::format("on '{}', {} {}", host.name, host.setting.clean.place.text, failure));
}

}  // namespace linksmith::matrix
