#include "tools/shadow/fate.h"

#include <fmt/format.h>

namespace linksmith::shadow {
namespace {

Fate::Kind fate_inside(const Flow& flow, const FlowProgress& progress, FunctionId function,
                       const ShadowSetup& setup) {
  using enum Fate::Kind;
  const FlowKey& key = progress.rewrites.empty() ? flow.key : progress.rewrites.back().key;
  const bool is_destination = setup.owns(function, destination_of(key));
  if (progress.responder != function)
    return is_destination && !(key.protocol == IPPROTO_TCP && flow.began_in_shadow) ? ended : stopped;
  if (progress.has_twin && !progress.passed_on && (progress.denied || !progress.served)) return unknown;
  if (progress.served) return progress.denied ? stopped : answered;
  if (is_destination) return accepted;
  return progress.closed && progress.request.seen() ? stopped : unknown;
}

std::size_t common_start(const Path& a, const Path& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

PolicyResult evaluate_arrival(const Fate& fate, const Policy& policy) {
  using enum Fate::Kind;
  if (fate.kind == ended) return {};
  if (policy.arrives && fate.kind == answer_stopped)
    return {PolicyResult::Kind::violated, fate.at, "stopped its answer", true};
  if (policy.arrives == (fate.kind != stopped)) return {PolicyResult::Kind::held};
  return {PolicyResult::Kind::violated, fate.path.empty() ? fate.at : fate.path.back(),
          policy.arrives                                   ? "stopped it"
          : fate.kind == answered || fate.kind == accepted ? "answered it"
                                                           : "let it pass",
          policy.arrives};
}

}  // namespace

Fate fate_of(const Flow& flow, Deployment deployment, const ShadowSetup& setup) {
  using enum Fate::Kind;
  const FlowProgress& progress = flow.in(deployment);
  const Reach& lead = progress.request.seen() ? progress.request : progress.opening;
  // A connection that a proxy held at cloning has two halves, which cannot be matched to each other.
  if (!lead.seen() || lead.place == Reach::Place::on_link || progress.ambiguous ||
      (progress.responder && !flow.began_in_shadow && flow.key.protocol == IPPROTO_TCP))
    return {};
  const FunctionId last = lead.path.empty() ? flow.origin.value_or(0) : lead.path.back();
  if (progress.reply.place == Reach::Place::inside)
    return {answer_stopped, lead.path, progress.reply.path.back()};
  if (!lead.is_out()) return {fate_inside(flow, progress, last, setup), lead.path, last};
  if (progress.answer.place == Reach::Place::inside)
    return {answer_stopped, lead.path, progress.answer.path.back()};
  return {arrived, lead.path, last};
}

std::string fate_text(const Fate& fate, const Plan& plan) {
  constexpr auto endings = std::to_array<std::string_view>({"not known", "arrived", "answered there",
                                                            "accepted there", "ended there", "stopped there",
                                                            "arrived, but its answer was stopped by "});
  return fmt::format("{}, {}{}", plan.text_of(fate.path), endings[static_cast<std::size_t>(fate.kind)],
                     fate.kind == Fate::Kind::answer_stopped ? plan.functions[fate.at].name : "");
}

Fate without_new_functions(Fate fate, const Plan& plan, std::span<const Path> kept) {
  const bool has_left = fate.kind == Fate::Kind::arrived || fate.kind == Fate::Kind::answer_stopped;
  std::erase_if(fate.path, [&](FunctionId function) {
    return plan.functions[function].new_function && (has_left || function != fate.at) &&
           std::ranges::none_of(kept,
                                [&](const Path& path) { return std::ranges::count(path, function) != 0; });
  });
  if (fate.kind == Fate::Kind::arrived && !fate.path.empty()) fate.at = fate.path.back();
  return fate;
}

PolicyResult evaluate_policy(const Fate& whole_fate, const Policy& policy, const Plan& plan) {
  using enum Fate::Kind;
  if (whole_fate.kind == unknown) return {};
  const Fate fate = without_new_functions(whole_fate, plan, policy.paths);
  const Path& path = fate.path;
  const Path& wanted = *std::ranges::max_element(
      policy.paths, {}, [&](const Path& each) { return std::pair(common_start(path, each), each == path); });
  if (wanted == path) return evaluate_arrival(fate, policy);
  const std::size_t common = common_start(path, wanted);
  const auto name = [&](FunctionId function) { return plan.functions[function].name; };
  const bool stops_here = fate.kind == stopped;
  if (common + 1 == path.size() && stops_here && plan.functions[path.back()].new_function)
    return {PolicyResult::Kind::violated, path.back(), "stopped it", true};
  if (common == 0 && !path.empty())
    return {PolicyResult::Kind::violated, path[0],
            wanted.empty() ? "was reached" : fmt::format("was reached before {}", name(wanted[0]))};
  const FunctionId function = common == 0 ? fate.at : path[common - 1];
  if (common == wanted.size())
    return {PolicyResult::Kind::violated, function,
            policy.arrives ? "sent it on to " + name(path[common]) : "let it pass"};
  const std::string next = name(wanted[common]);
  if (common < path.size())
    return {PolicyResult::Kind::violated, function,
            fmt::format("sent it to {}, and not to {}", name(path[common]), next)};
  if (fate.kind == accepted || fate.kind == ended) return {};
  if (fate.kind == answer_stopped && policy.arrives) return evaluate_arrival(fate, policy);
  if (stops_here) return {PolicyResult::Kind::violated, function, "stopped it", true};
  return {PolicyResult::Kind::violated, function,
          fmt::format("{} without {}", fate.kind == answered ? "answered it" : "let it out", next),
          fate.kind == answered};
}

}  // namespace linksmith::shadow
