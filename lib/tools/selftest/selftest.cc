#include "tools/selftest/selftest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/stop_signal.h"
#include "model/topology/keys.h"
#include "runtime/emulator/resources.h"
#include "tools/selftest/frame_checks.h"

namespace linksmith::selftest {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

Words with_options(Words words, const DataplaneOptions& dataplane) {
  Topology holder;
  holder.dataplane = dataplane;
  for (const RunKey& key : run_keys()) {
    if (const std::string value = key.write(holder); !value.empty())
      words.push_back(fmt::format("--{}={}", key.name, value));
  }
  words.insert(words.end(), {"--json", "--verbose"});
  return words;
}

class Selftest {
 public:
  Selftest(const Plan& plan, const std::function<void(std::string_view)>& tell)
      : plan_(plan), tell_(tell), tester_(plan.dataplane), link_(plan.dataplane), result_{plan.ports} {
    const std::vector<unsigned> cpus = chosen_cpus(plan.dataplane);
    if (const auto& queues = plan.dataplane.queues; queues && queues->value > 1) {
      if (const std::size_t needed = queues->value * plan.ports.size() / 2; needed > cpus.size())
        throw InputError(queues->place, fmt::format("{} queues need {} CPUs here, and there are {}",
                                                    queues->value, needed, cpus.size()));
    }
    if (!has_link()) return;
    if (cpus.size() < 2) throw InputError("with four ports, the tester and the link need a CPU each");
    const auto middle = cpus.begin() + (std::ssize(cpus) + 1) / 2;
    tester_.cores = {{cpus.begin(), middle}, {}};
    link_.cores = {{middle, cpus.end()}, {}};
  }

  Result run() {
    const Words ends{plan_.ports.front(), plan_.ports.back()};
    Words bench{"bench", "--port=" + ends[0], "--port=" + ends[1], "--flows=256", "--latency-at=10%"};
    bench.insert(bench.end(), plan_.bench_options.begin(), plan_.bench_options.end());
    Words dry_run = with_options(bench, tester_);
    dry_run.emplace_back("--dry-run");
    if (const StepResult tried = Step("options", dry_run).finish(1min); tried.status != 0) {
      throw_if_stopped();
      throw InputError(tried.failure());
    }

    tell_("looking at the machine");
    result_.machine = Step("doctor", Words{"doctor", "--json", "--duration=1s"}).finish(1min);
    result_.frames =
        beside_link("frames", ethernet_mtu, 3min, [&] { return check_usual_frames(ends, tester_); });
    if (result_.frames.status != 0) return std::move(result_);
    result_.jumbo =
        beside_link("jumbo frames", jumbo_mtu, 3min, [&] { return check_jumbo_frames(ends, tester_); });
    result_.speed = beside_link("rates and latencies", ethernet_mtu, 24h, with_options(bench, tester_));
    return std::move(result_);
  }

 private:
  bool has_link() const noexcept { return plan_.ports.size() == 4; }

  // The link's ports have a carrier only while the tester's are open, so each step gets a new link.
  StepResult beside_link(const std::string& name, std::uint32_t mtu, Duration timeout, const auto& work) {
    if (stop_signal() != 0) return {.name = name, .status = 1, .output{}, .log{}, .was_stopped = true};
    tell_("trying " + name);
    std::optional<Step> link;
    if (has_link()) {
      link.emplace("the link for " + name,
                   with_options({"run", "--port=" + plan_.ports[1], "--port=" + plan_.ports[2],
                                 fmt::format("--mtu={}", mtu), fmt::format("--name=selftest-{}", getpid())},
                                link_));
    }
    StepResult result = Step(name, work).finish(timeout);
    if (link) {
      link->interrupt();
      result_.links.push_back(link->finish(1min));
    }
    return result;
  }

  const Plan& plan_;
  const std::function<void(std::string_view)>& tell_;
  DataplaneOptions tester_;
  DataplaneOptions link_;
  Result result_;
};

}  // namespace

Result run_selftest(const Plan& plan, const std::function<void(std::string_view)>& tell) {
  return Selftest(plan, tell).run();
}

}  // namespace linksmith::selftest
