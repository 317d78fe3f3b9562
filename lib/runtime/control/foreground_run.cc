#include "runtime/control/foreground_run.h"

#include <fmt/format.h>

#include <thread>

#include "core/process/user_command.h"
#include "core/stop_signal.h"
#include "model/topology/lint.h"
#include "report/console.h"
#include "report/run_status.h"

namespace linksmith::inline control {
namespace {

using namespace std::chrono_literals;

// Returns at a stop signal, at `end`, or when the command or the network has ended.
void follow_run(RunningNetwork& network, Time end, UserCommand* command) {
  // Show no status line if the user's command is using the terminal.
  std::optional<StatusLine> status;
  if (command == nullptr) status.emplace();
  Time next_status{};
  for (Time now = machine_time(); now < end && stop_signal() == 0; now = machine_time()) {
    if (command != nullptr && command->has_ended()) return;
    // The command itself may have asked for the stop as its last step, so give it time to exit.
    if (!network.keep_running(now)) end = std::min(end, now + (command == nullptr ? 0ms : 500ms));
    if (const std::vector<std::string> news = network.news(now); !news.empty()) {
      if (status) status->show("");
      std::ranges::for_each(news, tell);
    }
    if (status && status->visible() && now >= next_status) {
      next_status = now + 500ms;
      status->show(run_status(network.stats()));
    }
    const Duration rest = std::min<Duration>(end - now, 20ms);
    command != nullptr ? command->await(rest) : std::this_thread::sleep_for(rest);
  }
}

}  // namespace

FinishedRun run_network(Topology topology, const NetworkOptions& options, const ForegroundPlan& plan) {
  std::vector<std::string> advice = lint_warnings(topology);
  std::unique_ptr<UserCommand> early_command =
      plan.command.empty() ? nullptr : std::make_unique<UserCommand>();
  RunningNetwork network(std::move(topology), options);
  // Its watchdog is forked before the network has threads, but after an error it must end before the network.
  const std::unique_ptr<UserCommand> command = std::move(early_command);
  std::ranges::copy(network.warnings(), std::back_inserter(advice));
  warn(advice);
  std::ranges::for_each(network.output_locations(), tell);
  tell(fmt::format("running with seed {}, as '{}'{}", network.topology().seed.value_or(0), network.name(),
                   plan.duration || command ? "" : "; Ctrl-C stops it"));
  if (command) command->start(plan.command, plan.command_output, network.own_child());
  follow_run(network, plan.duration ? network.began() + *plan.duration : never, command.get());
  const std::optional<int> status = command ? std::optional(command->finish()) : std::nullopt;
  RunResult result = network.stop();
  if (command && network.was_bypassed(result)) {
    result.warnings.push_back(
        fmt::format("no packet of '{0}' crossed a link, since it ran outside the lab; to run it in a "
                    "node, write '-- linksmith exec {1} -- {0} ...'",
                    plan.command.front(), network.topology().nodes().front()));
  }
  warn(result.warnings);
  result.warnings.insert(result.warnings.begin(), advice.begin(), advice.end());
  return {network.topology(), std::move(result), status};
}

}  // namespace linksmith::inline control
