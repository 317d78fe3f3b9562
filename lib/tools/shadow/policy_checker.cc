#include "tools/shadow/policy_checker.h"

#include <fmt/format.h>

#include <utility>

namespace linksmith::shadow {
namespace {

std::uint64_t deepest_history(const Plan& plan) {
  std::uint64_t depth = 0;
  for (const Policy& policy : plan.policies) depth = std::max(depth, policy.after ? policy.after->count : 0);
  return depth;
}

bool takes(const std::vector<Prefix>& prefixes, IpAddress address) {
  return prefixes.empty() || std::ranges::any_of(prefixes, [&](const Prefix& each) {
           return each.address.v6 == address.v6 && each.contains(address);
         });
}

// The clones know production's events from before the snapshot, and after it only the shadow's.
Deployment deployment_of(const Flow& flow) {
  return flow.source == Flow::Source::production && !flow.began_in_shadow ? Deployment::production
                                                                          : Deployment::shadow;
}

bool is_silence(const Fate& fate) { return fate.kind != Fate::Kind::arrived; }

}  // namespace

std::optional<FlowKey> last_key(const Flow& flow, Deployment deployment) {
  const std::vector<Rewrite>& rewrites = flow.in(deployment).rewrites;
  return rewrites.empty() ? std::nullopt : std::optional(rewrites.back().key);
}

PolicyChecker::PolicyChecker(const ShadowSetup& setup, Listener listener, Time now)
    : setup_(setup), plan_(setup.plan), listener_(std::move(listener)), history_(deepest_history(plan_)) {
  std::size_t addresses = 0;
  const auto prefixes_of = [&](const std::vector<Placed<std::string>>& names) {
    std::vector<Prefix> all;
    for (const Placed<std::string>& name : names) {
      const std::vector<Prefix> own = setup.prefixes_of(name);
      addresses += own.size();
      if (addresses > most_policy_addresses)
        throw InputError(
            name.place,
            fmt::format(
                "by here, the policies are over the limit of {} addresses; name links, LANs or prefixes",
                most_policy_addresses));
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  };
  for (const Policy& policy : plan_.policies)
    hosts_.push_back({prefixes_of(policy.from), prefixes_of(policy.to)});
  findings_.policies.resize(plan_.policies.size());
  take_in_history(now);
}

void PolicyChecker::take_in_history(Time now) {
  std::uint64_t connections = 0;
  for (const auto& [name, connection_count] : plan_.history) {
    for (const Prefix& source : setup_.prefixes_of(name)) {
      if (source != Prefix::host(source.address))
        throw InputError(name.place, "a history is that of a node or an address");
      connections += connection_count.count;
      if (connections > most_past_connections)
        throw InputError(name.place, fmt::format("by here, the history is over the limit of {} connections",
                                                 most_past_connections));
      for (std::uint64_t i = 0; i < connection_count.count; ++i)
        history_.add(source.address, connection_count.kind, {0, now, now});
    }
  }
}

bool PolicyChecker::fits(std::size_t index, const Flow& flow) const {
  const Policy& policy = plan_.policies[index];
  const auto is_origin = [&](const Placed<std::string>& name) {
    return name.value == plan_.functions[*flow.origin].name;
  };
  return (!flow.origin || std::ranges::any_of(policy.from, is_origin)) &&
         takes(sources_of(index), source_of(flow.key)) &&
         takes(destinations_of(index), destination_of(flow.key)) &&
         flow.request.find(policy.carries) != std::string::npos &&
         (!setup_.policy_filters[index] ||
          setup_.policy_filters[index]->matches(flow.first_frame,
                                                static_cast<std::uint32_t>(flow.first_frame.size())));
}

void PolicyChecker::watch(const FlowRef& flow, Time now) {
  Case& its = cases_[flow->number];
  // A function may count the connection at once, so the history cannot wait until it is judged.
  const FlowProgress& progress = flow->in(deployment_of(*flow));
  if (flow->is_whole && !std::exchange(its.is_counted, true)) {
    history_.add(source_of(flow->key), ConnectionCount::Kind::any, {flow->number, flow->began, flow->began});
    history_.add(source_of(flow->key), ConnectionCount::Kind::blocked, {flow->number, flow->began, never});
    its.may_be_blocked = true;
  }
  if ((progress.opening.is_out() || progress.request.is_out()) && std::exchange(its.may_be_blocked, false))
    history_.remove(source_of(flow->key), ConnectionCount::Kind::blocked, flow->number);
  if (progress.refused && progress.answer.is_out() && !std::exchange(its.is_counted_as_refused, true))
    history_.add(source_of(flow->key), ConnectionCount::Kind::failed, {flow->number, flow->began, now});
  if ((flow->mirrored || flow->script) && !its.was_judged && its.last_progress != flow->last_progress &&
      !std::exchange(its.is_unsettled, true))
    ++findings_.unsettled;
  if (std::exchange(its.last_progress, flow->last_progress) != flow->last_progress &&
      !std::exchange(its.is_due, true))
    due_.emplace(flow->last_progress + plan_.patience, flow);
}

void PolicyChecker::judge_due(Time now) {
  while (!due_.empty() && due_.top().first <= now) {
    const auto [time, flow] = due_.top();
    due_.pop();
    if (flow->retired) continue;
    if (flow->last_progress + plan_.patience > time) {
      due_.emplace(flow->last_progress + plan_.patience, flow);
      continue;
    }
    Case& its = cases_[flow->number];
    its.is_due = false;
    its.was_judged = true;
    findings_.unsettled -= std::exchange(its.is_unsettled, false) ? 1 : 0;
    judge(flow, its);
  }
}

void PolicyChecker::note_loss(Time now) {
  if (losses_.empty() || now > losses_.back() + plan_.patience / 2) losses_.push_back(now);
}

bool PolicyChecker::had_losses(const Flow& flow) const {
  const auto next = std::ranges::lower_bound(losses_, flow.began - plan_.patience);
  return next != losses_.end() && *next <= flow.last_progress + plan_.patience;
}

void PolicyChecker::remember(const Flow& flow, const Fate& fate) {
  const FlowProgress& progress = flow.in(deployment_of(flow));
  if (!flow.is_whole) return;
  const IpAddress source = source_of(flow.key);
  const History::Entry entry{flow.number, flow.began, flow.began};
  fate.kind == Fate::Kind::stopped ? history_.add(source, ConnectionCount::Kind::blocked, entry)
                                   : history_.remove(source, ConnectionCount::Kind::blocked, flow.number);
  if (cases_[flow.number].is_counted_as_refused) return;
  // Functions differ on whether an unanswered connection has failed, so it counts as uncertain.
  const bool may_have_failed =
      flow.key.protocol == IPPROTO_TCP && progress.opening.is_out() && !progress.accepted;
  may_have_failed ? history_.add(source, ConnectionCount::Kind::failed, {flow.number, flow.began, never})
                  : history_.remove(source, ConnectionCount::Kind::failed, flow.number);
}

// If the history is too uncertain to select one policy, all candidates must give the same result, or else the
// connection is unclear. It is counted under the last candidate.
PolicyChecker::Verdict PolicyChecker::decide(const Flow& flow, const Fate& fate) const {
  Verdict verdict;
  for (std::size_t index = 0; index < plan_.policies.size(); ++index) {
    const Policy& policy = plan_.policies[index];
    if (!fits(index, flow)) continue;
    bool is_certain = true;
    if (policy.after) {
      const History::Count count =
          history_.count(source_of(flow.key), *policy.after, flow.number, flow.began, flow.last_progress);
      verdict.history = {count.least, policy.after->kind, policy.after->within};
      if (count.most < policy.after->count) continue;
      is_certain = count.least >= policy.after->count;
    }
    const PolicyResult policy_result = evaluate_policy(fate, policy, plan_);
    verdict.policy_result =
        !verdict.policy || policy_result.kind == verdict.policy_result.kind ? policy_result : PolicyResult{};
    verdict.policy = index;
    if (is_certain) return verdict;
    verdict.is_history_clear = false;
  }
  verdict.policy_result = {};
  return verdict;
}

void PolicyChecker::judge(const FlowRef& flow, Case& its) {
  remember(*flow, fate_of(*flow, deployment_of(*flow), setup_));
  const FlowProgress& progress = flow->in(Deployment::shadow);
  if (flow->first_frame.empty() || (!progress.opening.seen() && !progress.request.seen())) return;
  Fate fate = fate_of(*flow, Deployment::shadow, setup_);
  // For a connection that was open at cloning, a function that terminates it looks like one that stopped it.
  // And a function that started afresh may stop it only because it lacks the state.
  const auto is_fresh = [this](FunctionId function) {
    return !setup_.is_machine(function) && !plan_.functions[function].new_function;
  };
  if (!flow->began_in_shadow && is_silence(fate) &&
      (is_fresh(fate.at) ||
       (flow->key.protocol == IPPROTO_TCP && is_silence(fate_of(*flow, Deployment::production, setup_)))))
    fate = {};
  Verdict verdict = decide(*flow, fate);
  if (verdict.policy_result.is_for_silence && had_losses(*flow)) verdict.policy_result = {};
  if (verdict.policy_result.is_for_silence && flow->is_concurrent) defer_for_retry(flow, verdict);
  record(flow, fate, verdict, its);
  if (flow->mirrored) compare(flow, fate, verdict.is_history_clear, its);
  // Keep the frames of a connection that has sent no data yet, because it may still be stopped.
  const bool is_final = progress.request.seen() ||
                        verdict.policy_result.kind == PolicyResult::Kind::violated ||
                        fate.kind == Fate::Kind::stopped;
  if (is_final && !findings_.violations.contains(flow->number)) flow->samples = {};
}

void PolicyChecker::defer_for_retry(const FlowRef& flow, Verdict& verdict) {
  const auto is_alike = [&](const Violation& other) {
    return other.policy == verdict.policy && other.policy_result.function == verdict.policy_result.function &&
           other.policy_result.action == verdict.policy_result.action;
  };
  if (std::ranges::any_of(findings_.violations, [&](const auto& each) { return is_alike(each.second); }))
    return;
  if (std::cmp_less(std::ranges::count_if(retries_, is_alike), examples_of_a_violation))
    retries_.push_back({verdict.policy.value_or(0), verdict.policy_result, {}, flow, {}});
  verdict.policy_result = {};
}

void PolicyChecker::record(const FlowRef& flow, const Fate& fate, const Verdict& verdict, Case& its) {
  const auto count = [&](std::int64_t change) {
    const std::size_t synthetic = flow->source == Flow::Source::generator ? 1 : 0;
    if (its.policy)
      findings_.policies[*its.policy].flows[synthetic][static_cast<std::size_t>(its.policy_result)] +=
          static_cast<std::uint64_t>(change);
    if (its.has_no_policy) findings_.without_policy += static_cast<std::uint64_t>(change);
  };
  count(-1);
  its.policy = verdict.policy;
  its.policy_result = verdict.policy_result.kind;
  its.has_no_policy = !verdict.policy && !flow->origin;
  count(1);
  const auto is_alike = [&](const auto& each) {
    return its.policy_result == PolicyResult::Kind::violated && each.second.policy == verdict.policy &&
           each.second.policy_result.function == verdict.policy_result.function &&
           each.second.policy_result.action == verdict.policy_result.action;
  };
  if (const auto earlier = findings_.violations.find(flow->number); earlier != findings_.violations.end()) {
    if (is_alike(*earlier)) return void(earlier->second.fate = fate);
    listener_(earlier->second, false);
    findings_.violations.erase(earlier);
  }
  if (its.policy_result != PolicyResult::Kind::violated ||
      std::cmp_greater_equal(std::ranges::count_if(findings_.violations, is_alike), examples_of_a_violation))
    return;
  const Violation violation{verdict.policy.value_or(0), verdict.policy_result, fate, flow, verdict.history};
  findings_.violations.emplace(flow->number, violation);
  listener_(violation, true);
}

void PolicyChecker::compare(const FlowRef& flow, const Fate& fate, bool is_clear, Case& its) {
  const Difference difference{fate_of(*flow, Deployment::production, setup_), fate, flow};
  const auto addresses = [&](Deployment deployment) {
    const FlowKey key = last_key(*flow, deployment).value_or(flow->key);
    return std::tuple(key.source, key.destination,
                      key.protocol == IPPROTO_TCP || key.protocol == IPPROTO_UDP ? key.destination_port : 0);
  };
  const bool are_known = is_clear &&
                         std::ranges::none_of(flow->progress_by_deployment, &FlowProgress::has_twin) &&
                         fate.kind != Fate::Kind::unknown &&
                         difference.production.kind != Fate::Kind::unknown && !had_losses(*flow);
  const bool differs = are_known && (without_new_functions(fate, plan_) != difference.production ||
                                     (fate.kind == Fate::Kind::arrived &&
                                      addresses(Deployment::shadow) != addresses(Deployment::production)));
  findings_.difference_count += differs ? 1 : 0;
  findings_.difference_count -= std::exchange(its.differs, differs) ? 1 : 0;
  findings_.differences.erase(flow->number);
  const auto is_alike = [&](const auto& each) {
    return each.second.production == difference.production && each.second.shadow == fate;
  };
  if (differs &&
      std::cmp_less(std::ranges::count_if(findings_.differences, is_alike), examples_of_a_difference))
    findings_.differences.emplace(flow->number, difference);
}

}  // namespace linksmith::shadow
