#include "tools/bench/quick.h"

#include <algorithm>

#include "core/machine.h"
#include "runtime/agent/host.h"
#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {
namespace {

constexpr const char* own_agent = "local";

TesterSettings settings_of(const Task& task) {
  return read_tester_settings(task.tools[0].arguments, task.tools[0].place);
}

class QuickExecutor final : public TrialExecutor {
 public:
  QuickExecutor(const Outline& outline, TesterOpener open, std::string version)
      : outline_(outline),
        open_(std::move(open)),
        facts_{{own_agent, "software", std::string(tester_tool), std::move(version)}} {
    for (const auto& [name, value] : machine_facts()) facts_.push_back({own_agent, "machine", name, value});
  }

  void begin() override {
    std::uint32_t longest = 0;
    for (const Configuration& each : outline_.configurations)
      longest = std::max(longest, std::ranges::max(settings_of(each.tasks[0]).traffic.lengths));
    tester_ = open_(settings_of(outline_.configurations[0].tasks[0]), longest);
  }

  void execute(const Configuration& /*configuration*/, const Task& task, TrialRecord& record) override {
    const Time began = machine_time();
    const TesterSettings settings = settings_of(task);
    tester_->prepare(settings.traffic);
    Evaluation& evaluation =
        record.evaluations.emplace_back(evaluation_of(run_suite(settings, *tester_), settings));
    evaluation.agent = own_agent;
    record.failure = evaluation.failure;
    evaluation.ended = to_seconds(machine_time() - began);
  }

  std::vector<Fact> take_facts() override { return std::exchange(facts_, {}); }

 private:
  const Outline& outline_;
  TesterOpener open_;
  std::vector<Fact> facts_;
  std::unique_ptr<TrafficTester> tester_;
};

}  // namespace

Outline quick_outline(const ArgumentList& arguments, const std::optional<Placed<std::string>>& sizes) {
  const Place place{"--port"};
  const TesterSettings smallest = read_tester_settings(arguments, place);
  std::vector<std::string> chosen{smallest.size, "512", "1518"};
  if (smallest.rfc2544) chosen = {smallest.size, "128", "256", "512", "1024", "1280", "1518"};
  if (smallest.capture) chosen.resize(1);
  if (sizes) chosen = listed_items(sizes->value);
  if (chosen.empty()) throw InputError(sizes->place, "give a size, or several with commas between");
  Outline outline{.name = "bench", .agents = {{own_agent}}};
  for (const Argument& argument : arguments) outline.inputs.emplace_back(argument.name, argument.value);
  if (smallest.capture) outline.inputs.emplace_back("capture_sha256", smallest.capture->sha256);
  for (const std::string& size : chosen) {
    ToolUse use{place, 0, std::string(tester_tool), std::string(tester_tool), ToolKind::prober, arguments};
    if (sizes || !smallest.capture) use.arguments.push_back({"size", size, sizes ? sizes->place : place});
    const TesterSettings settings =
        smallest.capture && !sizes ? smallest : read_tester_settings(use.arguments, place);
    use.expected = suite_duration(settings);
    const Inputs swept{{"size", settings.size}};
    if (std::ranges::count(outline.configurations, swept, &Configuration::swept) != 0)
      throw InputError(sizes->place,
                       settings.size + " is there twice; --repeat says how often each size runs");
    outline.configurations.push_back({swept, {}, {}, {{"main", false, {use}}}});
  }
  return outline;
}

std::unique_ptr<TrialExecutor> make_quick_executor(const Outline& outline, TesterOpener open,
                                                   std::string version) {
  return std::make_unique<QuickExecutor>(outline, std::move(open), std::move(version));
}

}  // namespace linksmith::bench
