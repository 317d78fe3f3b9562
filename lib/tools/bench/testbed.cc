#include "tools/bench/testbed.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/machine.h"
#include "core/parameter_list.h"
#include "core/stop_signal.h"
#include "core/units.h"

namespace linksmith::bench {

using namespace std::chrono_literals;

void Testbed::set_up() {
  has_begun_ = is_fresh_ = true;
  is_healthy_ = false;
  agents_.set_teardown(outline_.teardown);
  run(outline_.setup, 0);
  is_healthy_ = true;
}

void Testbed::prepare(const Configuration& configuration) {
  recover();
  is_healthy_ = false;
  const std::vector<Section>& sections = configuration.configure;
  std::size_t kept = 0;
  while (kept < configured_.size() && configured_[kept] == sections[kept].key) ++kept;
  stop_services(1 + kept);
  for (configured_.resize(kept); kept < sections.size(); configured_.push_back(sections[kept++].key))
    run(sections[kept].steps, 1 + kept);
  if (!std::exchange(is_fresh_, false)) run(configuration.between, 1 + kept);
  is_healthy_ = true;
}

void Testbed::recover() {
  bool all_there = true;
  for (std::size_t agent = 0; agent < outline_.agents.size(); ++agent) {
    agents_.listen(agent, 0s);
    all_there = all_there && agents_.loss(agent).empty();
  }
  if (is_healthy_ && all_there && fault().empty()) return;
  warn_("tearing down and setting up again");
  tear_down();
  for (std::size_t agent = 0; agent < outline_.agents.size(); ++agent) agents_.close(agent);
  agents_.open();
  set_up();
}

std::string Testbed::fault() const {
  for (const Service& service : services_) {
    if (agents_.is_over(service.job))
      return fmt::format("the service '{}' {}", service.step->service,
                         agents_.ending_of(agents_.job(service.job)));
  }
  return "";
}

std::string Testbed::service_stderr() const {
  std::string all;
  for (const Service& service : services_) {
    const std::string words = error_suffix(agents_.job(service.job).said);
    if (!words.empty() && !agents_.is_over(service.job))
      all += fmt::format("; the service '{}' runs{}", service.step->service, words);
  }
  return all;
}

void Testbed::run(const std::vector<Step>& steps, std::size_t level) {
  for (const Step& step : steps) {
    const std::string failure = step.service.empty()
                                    ? run_to_end(step, step.command, machine_time() + step.timeout)
                                    : start(step, level);
    if (!failure.empty()) throw RunError(fmt::format("{}: {}", step.place.text, failure));
  }
}

std::string Testbed::run_to_end(const Step& step, const CommandWords& command, Time deadline) {
  const auto should_abort = [&] { return !is_tearing_down_ && (stop_signal() != 0 || !fault().empty()); };
  const RemoteJob gone =
      agents_.finish(agents_.launch(step.agent, command, step.environment), deadline, should_abort);
  if (!is_tearing_down_) throw_if_stopped();
  if (should_abort()) return fault();
  if (gone.status == 0 && !step.version.empty())
    agents_.facts().push_back({agents_.name(step.agent), "software", step.version, trimmed(gone.said)});
  if (gone.status == 0) return "";
  return fmt::format("'{}' on '{}' {}", join_words(command), agents_.name(step.agent),
                     agents_.ending_of(gone, step.timeout));
}

std::string Testbed::start(const Step& step, std::size_t level) {
  services_.push_back(
      {&step, agents_.launch(step.agent, step.command, step.environment, step.service), level});
  const Time deadline = machine_time() + step.timeout;
  // Wait briefly, to catch a command that does not exist.
  agents_.listen(step.agent, 20ms);
  while (fault().empty() && !step.ready.empty()) {
    const std::string failure = run_to_end(step, step.ready, std::max(deadline, machine_time() + 1s));
    if (failure.empty()) break;
    agents_.listen(step.agent, 50ms);
    if (machine_time() > deadline)
      return fmt::format("the service '{}' was not ready within {}: {}", step.service, to_text(step.timeout),
                         failure);
  }
  return fault();
}

void Testbed::stop_services(std::size_t from_level) {
  for (; !services_.empty() && services_.back().level >= from_level; services_.pop_back())
    agents_.forget(services_.back().job);
}

void Testbed::tear_down() {
  if (!std::exchange(has_begun_, false)) return;
  is_tearing_down_ = true;
  // A lost agent may have died before running its cleanup steps, so restart it.
  for (std::size_t agent = 0; agent < outline_.agents.size(); ++agent) {
    if (agents_.loss(agent).empty()) continue;
    std::erase_if(services_, [&](const Service& service) { return service.step->agent == agent; });
    agents_.close(agent);
  }
  agents_.open();
  for (const Step& step : outline_.teardown) {
    const std::string failure = run_to_end(step, step.command, machine_time() + step.timeout);
    if (!failure.empty()) warn_(fmt::format("{}: in tear-down, {}", step.place.text, failure));
  }
  agents_.set_teardown({});
  stop_services(0);
  configured_.clear();
  is_tearing_down_ = false;
}

}  // namespace linksmith::bench
