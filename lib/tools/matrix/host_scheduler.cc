#include "tools/matrix/host_scheduler.h"

#include <algorithm>
#include <list>
#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "core/draw.h"
#include "core/files/output_file.h"
#include "core/reading.h"
#include "model/yaml_format/writers.h"
#include "tools/matrix/command_values.h"
#include "tools/matrix/handover.h"
#include "tools/matrix/lab_run.h"
#include "tools/matrix/order_writer.h"
#include "tools/matrix/staging.h"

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
  HostScheduler(const HostPlan& host, JobQueue::Taker taker, Campaign& campaign)
      : host_(host), taker_(taker), campaign_(campaign), agent_(host.name, host.agent_commands) {}

  ~HostScheduler() {
    for (const Lab& lab : labs_) campaign_.queue().put_back(lab.turn);
  }

  void work() {
    campaign_.note_machine(host_.name, open_host(agent_, host_, plan(), run_folder_));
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
    Turn turn;
    std::string work;  // within the run folder
    std::uint64_t job = 0;
    unsigned beside = 0;
    CommandWords test{};
  };

  const Plan& plan() const noexcept { return campaign_.plan(); }

  void run_labs() {
    build_on_host(agent_, host_, campaign_);
    find_program();
    for (const auto& [original, copy] : campaign_.copies()) {
      if (!host_.is_local) agent_.store(copy, read_input(campaign_.folder() / copy, 4 * gibibyte));
    }
    while (!campaign_.is_called_off() && campaign_.queue().has_work_for(taker_)) {
      headroom_.update(agent_.load());
      start_one();
      agent_.listen(AgentLink::only,
                    starting() != 0 || labs_.empty() || campaign_.queue().has_waiting() ? 20ms : 200ms);
      collect();
    }
  }

  void wind_down() {
    agent_.forget_all();
    agent_.set_cleanup_steps(AgentLink::only, {});
    clean_host(agent_, host_, campaign_);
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
                   in_brackets(said));
  }

  unsigned starting() const {
    return static_cast<unsigned>(std::ranges::count_if(labs_, [&](const Lab& lab) {
      return agent_.job(lab.job).said.find(lab_is_under_way) == std::string::npos;
    }));
  }

  void start_one() {
    const auto running = static_cast<unsigned>(labs_.size());
    if (running >= host_.setting.jobs.value_or(running + 1) || !headroom_.admits(running, starting()) ||
        std::ranges::any_of(labs_, [&](const Lab& lab) { return lab.turn.most_beside < running; }))
      return;
    const std::optional<Turn> turn = campaign_.queue().take(taker_, running);
    if (!turn) return;
    const Cast cast(plan(), campaign_.episode(*turn));
    if (const std::string obstacle = campaign_.obstacle_to(cast); !obstacle.empty())
      return campaign_.give_up(*turn, Grade::skipped, obstacle, {});
    labs_.push_back({*turn, std::to_string(++started_)});
    for (Lab& lab : labs_) lab.beside = std::max(lab.beside, running);
    launch(labs_.back(), cast);
  }

  void launch(Lab& lab, const Cast& cast) {
    const Episode& episode = campaign_.episode(lab.turn);
    const fs::path folder = campaign_.folder() / episode.folder();
    Topology topology = topology_of(plan(), cast, episode.seed);
    const auto text_with_files_in = [&](const fs::path& home) {
      return topology_as_yaml_naming(
          topology, [&](const fs::path& path) { return home / campaign_.copies().at(path); });
    };
    agent_.store(lab.work + "/topology.yaml",
                 text_with_files_in(host_.is_local ? campaign_.folder() : run_folder_));
    Order order = order_of(plan(), episode, cast, topology, host_, run_folder_ / lab.work, lab.turn.attempts);
    lab.test = hand_over(plan(), host_, order, topology);
    remove_all(folder);
    create_directory(folder);
    write_file(folder / "topology.yaml", text_with_files_in("../.."));
    order.folder = host_.is_local ? folder : run_folder_ / episode.folder();
    order.is_roomy = cast.members.size() > 10 || lab.turn.most_beside < 2;
    order.clock_shift_ns = host_.is_local ? 0 : headroom_.clock_shift().count();
    agent_.store(lab.work + "/order.json", encode(order));
    lab.job = agent_.launch(AgentLink::only, {program_, "matrix", "--lab", order.work + "/order.json"}, {});
  }

  void bring_home(const fs::path& folder) {
    const Json files = agent_.call("list", {{"path", folder}});
    for (const std::string name : files) {
      agent_.fetch(folder / name, campaign_.folder() / folder / fs::path(name).filename());
    }
  }

  void collect() {
    for (auto lab = labs_.begin(); lab != labs_.end();) {
      if (!agent_.job(lab->job).status) {
        ++lab;
        continue;
      }
      const RemoteJob end = agent_.forget(lab->job);
      const fs::path folder = campaign_.episode(lab->turn).folder();
      if (!host_.is_local && end.status == 0) bring_home(folder);
      if (!host_.is_local) agent_.call("remove", {{"path", folder}});
      agent_.call("remove", {{"path", lab->work}});
      std::optional<LabOutcome> outcome;
      if (const fs::path file = campaign_.folder() / folder / lab_outcome_file; end.status == 0) {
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
    Turn turn = lab.turn;
    ++turn.attempts;
    if (!turn.try_again(lab.beside)) return false;
    if (lab.beside != 0) headroom_.note_spoiled_run(lab.beside);
    campaign_.say(fmt::format("{} runs again{}: {}", campaign_.episode(turn).name,
                              lab.beside == 0 ? "" : " with less beside it", why.substr(0, why.find("; "))));
    campaign_.queue().put_back(turn);
    return true;
  }

  Circumstances circumstances_of(const Lab& lab) const {
    return {host_.name, lab.turn.attempts + 1, lab.beside, lab.test};
  }

  void settle(const Lab& lab, LabOutcome outcome) {
    has_made_a_lab_ = true;
    const std::string doubt = !outcome.spoiled.empty() || lab.beside == 0 ? outcome.spoiled : outcome.starved;
    if (!doubt.empty() && tries_again(lab, doubt)) return;
    if (doubt.empty()) headroom_.note_good_run();
    campaign_.take(lab.turn, std::move(outcome), circumstances_of(lab));
  }

  void settle_failure(const Lab& lab, const RemoteJob& end) {
    std::string why = trimmed(end.said);
    why.erase(0, why.rfind('\n') + 1);
    if (why.starts_with("linksmith: ")) why.erase(0, why.find(' ') + 1);
    if (why.empty() || why == lab_is_under_way)
      why = "the lab's process " + how_it_ended(end.status.value_or(0));
    const bool is_bad_input = end.status == static_cast<int>(ExitStatus::bad_input);
    if (!is_bad_input && lab.beside != 0 && tries_again(lab, why)) return;
    // The fault may be the host's or the cell's. Requeue the lab, and drop the host if it keeps failing.
    if (!is_bad_input && !has_made_a_lab_ && !host_.is_local) {
      campaign_.queue().put_back(lab.turn);
      if (++failures_ == 3) throw HostLost("it cannot make a lab: " + why);
      return;
    }
    campaign_.give_up(lab.turn, Grade::inconclusive, "its lab could not run: " + why, circumstances_of(lab));
  }

  const HostPlan& host_;
  JobQueue::Taker taker_;
  Campaign& campaign_;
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

void work_on(const HostPlan& host, JobQueue::Taker taker, Campaign& campaign) {
  HostScheduler(host, taker, campaign).work();
}

std::map<std::string, std::string> open_host(AgentLink& agent, const HostPlan& host, const Plan& plan,
                                             const std::string& run_folder) {
  return agent.open(run_folder, directory_on(host, plan), !host.directory.empty(), false);
}

void build_on_host(AgentLink& agent, const HostPlan& host, Campaign& campaign) {
  if (host.setting.build.value.empty()) return;
  campaign.say(host.is_local ? "building" : fmt::format("building on '{}'", host.name));
  const std::string failure = agent.run_step(step_words(host.setting.build, host), host.setting.environment,
                                             campaign.plan().step_timeout);
  if (!failure.empty()) throw HostLost(fmt::format("{} {}", host.setting.build.place.text, failure));
}

void clean_host(AgentLink& agent, const HostPlan& host, Campaign& campaign) {
  const std::string failure = agent.run_step(step_words(host.setting.clean, host), host.setting.environment,
                                             campaign.plan().step_timeout, false);
  if (!failure.empty())
    campaign.warn(fmt::format("on '{}', {} {}", host.name, host.setting.clean.place.text, failure));
}

}  // namespace linksmith::matrix
