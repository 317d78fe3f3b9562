#include "tools/shadow/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>
#include <iterator>
#include <sstream>
#include <thread>

#include "core/machine.h"
#include "core/rpc/client.h"
#include "core/rpc/registry.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "model/completion.h"
#include "model/yaml_format/yaml_reader.h"

namespace linksmith::shadow {
namespace {

using namespace std::chrono_literals;

void confine_to(const Placed<std::vector<unsigned>>& cores) {
  const std::vector<unsigned> reachable = reachable_cpus();
  for (const unsigned cpu : cores.value) {
    if (std::ranges::count(reachable, cpu) == 0)
      throw InputError(cores.place, fmt::format("this process cannot have CPU {}; it can have {}", cpu,
                                                fmt::join(reachable, ",")));
  }
  set_thread_affinity(cores.value);
}

std::string on_one_line(const std::string& output) {
  std::istringstream words(output);
  return fmt::format("{}",
                     fmt::join(std::vector<std::string>(std::istream_iterator<std::string>(words), {}), " "));
}

class Session : Immovable {
 public:
  Session(const Plan& plan, const std::filesystem::path& network,
          std::function<void(const std::string&)> tell)
      : plan_(plan), tell_(std::move(tell)), production_(std::in_place, network) {
    results_.network = network.stem();
    results_.to_unix_time = -wall_clock_epoch().time_since_epoch();
    results_.topology =
        read_yaml_topology(production_->call("save", Json::object()).at("topology"), results_.network);
    complete(results_.topology);
    results_.setup = std::make_unique<ShadowSetup>(plan, results_.topology);
    run_.emplace(
        *results_.setup, [this](InterfaceId iface, Bytes frame) { return lab_->deliver(iface, frame); },
        std::bind_front(&Session::announce, this),
        plan.capture ? std::optional(Mix::of_capture(*plan.capture)) : std::nullopt, machine_time());
  }

  Results run(const std::filesystem::path& logs) {
    if (plan_.cores) confine_to(*plan_.cores);
    attach(logs);
    forward_during([this] { lab_->start(); });
    if (plan_.clone_after > 0s) tell_(fmt::format("watching production for {}", to_text(plan_.clone_after)));
    for (const Time end = machine_time() + plan_.clone_after; machine_time() < end; throw_if_stopped())
      turn();
    clone();
    forward_during([this] { make_changes(); });
    tell_(fmt::format("the clones are running; {} production for {}",
                      plan_.mirrors ? "mirroring" : "watching", to_text(plan_.duration)));
    run_->begin(machine_time());
    try {
      run_traffic();
      // Take the findings now, before the inspection commands can change them.
      take_findings();
      forward_during([this] { inspect(); });
      lab_->check();
    } catch (const Error& error) {
      if (results_.findings.policies.empty()) take_findings();
      invalidate(error.what());
    }
    add_warnings();
    return std::move(results_);
  }

 private:
  void announce(const Violation& violation, bool stands) {
    // Only the first violation of each kind is announced.
    const auto kind =
        std::tuple(violation.policy, violation.policy_result.function, violation.policy_result.action);
    const std::string& policy = plan_.policies[violation.policy].name;
    if (stands && announced_.emplace(kind, violation.flow->number).second)
      tell_(fmt::format("violation of '{}': {}", policy, violation_text(violation, *results_.setup)));
    if (stands || !announced_.contains(kind) || announced_[kind] != violation.flow->number) return;
    announced_.erase(kind);
    tell_(fmt::format("taken back, since the flow has gone on after all: {} under '{}'",
                      to_text(violation.flow->key), policy));
  }

  void attach(const std::filesystem::path& logs) {
    std::vector<std::string> names;
    for (const Function& function : plan_.functions) {
      if (!function.new_function) names.push_back(function.name);
    }
    const Json answer =
        production_->call("shadow", {{"functions", names}, {"directory", plan_.snapshot_folder.string()}});
    std::vector<Descriptor> files = std::move(production_->descriptors());
    for (; mirrors_.size() < answer.at("mirrors"); files.erase(files.begin()))
      mirrors_.emplace_back(files.at(0));
    // Functions that start afresh can detect that they are in a shadow, and do not get production's socket.
    unsetenv(socket_variable);
    setenv("LINKSMITH_RUNTIME_DIR", (logs / "networks").c_str(), 1);
    setenv("LINKSMITH_SHADOW", "1", 1);
    lab_.emplace(*results_.setup, answer.at("machines"), std::move(files), logs);
  }

  void clone() {
    tell_("cloning");
    const Time start = machine_time();
    const std::uint64_t lost_before = mirror_losses_;
    run_->hold_back();
    production_->call(
        "clone",
        {{"method", plan_.method}, {"hold", to_text(plan_.longest_hold)}, {"coordinate", plan_.coordinated}});
    Json progress;
    forward_during([&] {
      for (; (progress = production_->call("cloned", Json::object())).at("done") == false; throw_if_stopped())
        std::this_thread::sleep_for(10ms);
      lab_->load();
    });
    std::vector<Time> points(plan_.functions.size(), never);
    for (const Json& each : progress.at("functions")) {
      const auto function = static_cast<FunctionId>(
          std::ranges::find(plan_.functions, each.at("node").get<std::string>(), &Function::name) -
          plan_.functions.begin());
      const auto span = [&](const char* key) { return Duration(each.at(key).get<std::int64_t>()); };
      points[function] = Time(span("point_ns"));
      results_.clone_figures.push_back(
          {function, span("paused_ns"), span("held_ns"), each.at("held_frames"), each.at("snapshot_bytes")});
    }
    read_mirrors();
    if (mirror_losses_ != lost_before && plan_.coordinated)
      invalidate(
          "the mirror lost frames during the clone, so the clones may lack some that were on their way");
    run_->cut(std::move(points));
    forward_during([this] { lab_->resume(); });
    results_.clone_time = machine_time() - start;
  }

  void make_changes() {
    const Time start = machine_time();
    for (const Command& change : plan_.changes) {
      const CommandResult& result = results_.changes.emplace_back(lab_->run(change));
      if (result.status == 0) continue;
      throw InputError(change.place,
                       fmt::format("in the shadow's {}, '{}' {}: {}", plan_.functions[change.function].name,
                                   change.words[0], exit_status_text(result.status),
                                   on_one_line(result.output.substr(0, 2000))));
    }
    if (const Duration taken = machine_time() - start; taken > 10s)
      results_.warnings.push_back(
          fmt::format("the clones ran without traffic for the {} that the changes took, so some of their "
                      "state may have timed out",
                      rounded_time(to_seconds(taken))));
  }

  void take_findings() {
    results_.findings = run_->findings();
    results_.traffic = run_->figures();
    results_.interrupted = !run_->is_over();
  }

  void inspect() {
    for (std::size_t i = 0; i < plan_.inspections.size() && stop_signal() == 0; ++i)
      results_.inspections.push_back(lab_->run(plan_.inspections[i]));
  }

  void run_traffic() {
    bool generates = false;
    for (Time next_check{}; !run_->is_over() && stop_signal() == 0; turn()) {
      if (run_->is_generating() && !std::exchange(generates, true))
        tell_("making test flows for the policies that no flow has reached");
      if (machine_time() < next_check) continue;
      next_check = machine_time() + 200ms;
      lab_->check();
      if (production_ && !run_->needs_mirror(machine_time())) {
        read_mirrors();
        production_.reset();
      }
      try {
        if (production_) production_->call("cloned", Json::object());
      } catch (const Error& error) {
        invalidate(fmt::format("the mirror ended early: {}", error.what()));
        run_->end_mirror(machine_time());
        production_.reset();
      }
    }
  }

  // Runs `work` on another thread, while this one keeps forwarding frames.
  void forward_during(const std::function<void()>& work) {
    std::future<void> done = std::async(std::launch::async, work);
    while (done.wait_for(0s) != std::future_status::ready) turn();
    done.get();
  }

  void read_mirrors() {
    std::uint64_t lost = 0;
    for (MirrorReader& mirror : mirrors_) {
      mirror.read([&](const MirroredFrame& frame) { run_->take_mirrored(frame, mirrors_.size() > 1); });
      lost += mirror.lost();
    }
    if (std::exchange(mirror_losses_, lost) != lost) run_->note_loss(true, machine_time());
  }

  void turn() {
    read_mirrors();
    const Time now = machine_time();
    const std::uint64_t lost =
        lab_->receive([&](InterfaceId from, Bytes frame) { run_->take_from_clone(from, frame, now); });
    if (lost != 0) run_->note_loss(false, now);
    clone_losses_ += lost;
    const Time next = run_->advance(now);
    await_readable(lab_->wake_descriptor(), std::min<Duration>(next - machine_time(), 1ms));
  }

  void invalidate(const std::string& why) {
    results_.valid = false;
    results_.warnings.push_back(why);
  }

  void add_warnings() {
    const TrafficFigures& traffic = results_.traffic;
    if (const std::uint64_t lost = mirror_losses_ + traffic.unfollowed; lost != 0)
      invalidate(
          fmt::format("the shadow could not keep up with production, and missed {} frames; give it more "
                      "'cores', or test fewer functions",
                      lost));
    if (const std::uint64_t lost = clone_losses_ + traffic.undelivered; lost != 0)
      invalidate(
          fmt::format("the shadow lost {} frames to or from its functions; give it more 'cores', or choose "
                      "fewer flows with 'match'",
                      lost));
    for (FunctionId function = 0; function < plan_.functions.size(); ++function) {
      if (plan_.functions[function].new_function || results_.setup->is_machine(function)) continue;
      results_.warnings.push_back(
          fmt::format("{} is a namespace, and cannot be cloned: it started afresh in the shadow, without "
                      "production's state",
                      plan_.functions[function].name));
    }
    if (!plan_.coordinated)
      results_.warnings.emplace_back(
          "the clones were not coordinated, so frames between them may be missing or come twice");
    if (traffic.made.flows() != 0 && traffic.learnt.flows() == 0)
      results_.warnings.emplace_back(
          "there was no traffic to learn from, so each test flow is one question and its answer");
  }

  const Plan& plan_;
  std::function<void(const std::string&)> tell_;
  Results results_;
  std::optional<ShadowRun> run_;
  std::optional<CloneLab> lab_;
  std::optional<RpcClient> production_;  // closing it removes production's gates
  std::deque<MirrorReader> mirrors_;
  std::uint64_t mirror_losses_ = 0;
  std::uint64_t clone_losses_ = 0;
  std::map<std::tuple<std::size_t, FunctionId, std::string>, std::uint64_t> announced_;
};

}  // namespace

Results run_shadow(const Plan& plan, const std::filesystem::path& network, const std::filesystem::path& logs,
                   const std::function<void(const std::string&)>& tell) {
  return Session(plan, network, tell).run(logs);
}

}  // namespace linksmith::shadow
