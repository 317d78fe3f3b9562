#include "tools/shadow/generator.h"

#include <fmt/format.h>

namespace linksmith::shadow {
namespace {

constexpr std::size_t widest_window = 32;
// Source ports stay below Linux's ephemeral range, where the clones may still have conntrack entries.
constexpr std::uint64_t first_port = 10'000;
constexpr std::uint64_t ports = 22'768;

std::uint8_t plain_protocol(const FlowTemplate& flow_template) {
  return flow_template.key.protocol == IPPROTO_ICMPV6 ? std::uint8_t{IPPROTO_ICMP}
                                                      : flow_template.key.protocol;
}

// One request and one response, for when the mix has no connection of this protocol.
FlowProfile default_profile(const FlowTemplate& flow_template) {
  using enum FlowProfile::Kind;
  return {plain_protocol(flow_template) == IPPROTO_TCP   ? tcp
          : plain_protocol(flow_template) == IPPROTO_UDP ? udp
                                                         : icmp,
          flow_template.key.destination_port,
          false,
          {1, 1},
          {{{100}, {100}}}};
}

}  // namespace

Generator::Generator(const ShadowSetup& setup, const PolicyChecker& checker, const SimulatedHosts& hosts,
                     Caller call, std::vector<FlowProfile> mix, std::uint64_t flows, std::uint32_t mtu)
    : setup_(setup),
      checker_(checker),
      simulated_hosts_(hosts),
      call_(std::move(call)),
      mix_(std::move(mix)),
      mtu_(mtu),
      draws_(setup.plan.seed, {"synthetic"}),
      left_(flows),
      unexercised_reasons_(setup.plan.policies.size()) {
  for (std::size_t policy = 0; policy < unexercised_reasons_.size(); ++policy) {
    templates_.push_back(find_flow_templates(policy, setup, checker, mix_, draws_.named("hosts")));
    if (checker.findings().policies[policy].is_exercised()) continue;
    if (templates_.back().empty()) {
      unexercised_reasons_[policy] =
          "no TCP, UDP or ping flow from outside was found that it takes, and no policy before it does";
      continue;
    }
    Target& target = targets_.emplace_back(Target{policy, templates_.back()});
    for (const FlowProfile& profile : mix_) {
      if (std::ranges::count(target.templates, profile.protocol(), plain_protocol) != 0)
        target.profiles.push_back(&profile);
    }
  }
  // A source's history cannot be undone, so the policies that need the shortest history go first.
  std::ranges::stable_sort(targets_, {}, [&](const Target& target) {
    return setup.plan.policies[target.policy].after.value_or(ConnectionCount{}).count;
  });
  if (targets_.empty()) left_ = 0;
}

bool Generator::is_taken_by_history(std::size_t policy, const FlowTemplate& flow_template, Time now) const {
  for (std::size_t earlier = 0; earlier < policy; ++earlier) {
    const std::optional<ConnectionCount>& after = setup_.plan.policies[earlier].after;
    if (after && checker_.history_of(source_of(flow_template.key), *after, now).most >= after->count &&
        checker_.fits(earlier, flow_for(flow_template.key, setup_.plan.policies[policy].carries)))
      return true;
  }
  return false;
}

void Generator::launch(const FlowTemplate& flow_template, FlowProfile profile, const std::string& carries) {
  FlowKey key = flow_template.key;
  if (key.source_port == 0) key.source_port = static_cast<std::uint16_t>(first_port + ports_used_++ % ports);
  if (profile.kind == FlowProfile::Kind::icmp) key.destination_port = key.source_port;
  const bool is_tcp = profile.kind == FlowProfile::Kind::tcp;
  if (profile.packets[0] == 0 && (is_tcp ? !carries.empty() : profile.kind != FlowProfile::Kind::failed))
    profile.packets[0] = 1;
  if (profile.port != key.destination_port) profile.is_web = false;
  profile.is_web = is_tcp && (profile.is_web || is_http_request(carries) ||
                              std::set{80, 3128, 8080}.contains(key.destination_port));
  Flow flow = flow_for(key, profile.packets[0] != 0 ? first_payload(profile, key, carries, mtu_) : "");
  made_.add(profile);
  flow.script = std::move(profile);
  active_.push_back(call_(std::move(flow), flow_template.edge));
}

void Generator::launch_in_mix(const Target& target, bool is_first) {
  const std::string& carries = setup_.plan.policies[target.policy].carries;
  const FlowProfile* const drawn =
      target.profiles.empty() ? nullptr : target.profiles[draw(target.profiles.size())];
  std::vector<const FlowTemplate*> templates;
  for (const bool on_its_port : {true, false}) {
    if (!templates.empty()) break;
    for (const FlowTemplate& flow_template : target.templates) {
      if (drawn == nullptr || (plain_protocol(flow_template) == drawn->protocol() &&
                               (!on_its_port || flow_template.key.destination_port == drawn->port)))
        templates.push_back(&flow_template);
    }
  }
  const FlowTemplate& flow_template = *templates[draw(templates.size())];
  // A connection without data tests less, so do not use one as the first, or for a policy with `carries`.
  const bool will_do = drawn != nullptr && (drawn->packets[0] != 0 || (!is_first && carries.empty()));
  launch(flow_template, will_do ? *drawn : default_profile(flow_template), carries);
  active_.back()->is_concurrent = !is_first;
  left_ -= left_ != 0 ? 1 : 0;
}

void Generator::repeat(const Violation& suspected) {
  const Flow& flow = *suspected.flow;
  FlowTemplate flow_template{flow.edge.value_or(0), flow.key};
  if (flow_template.key.source_port >= first_port && flow_template.key.source_port < first_port + ports)
    flow_template.key.source_port = 0;
  launch(flow_template, flow.script.value_or(FlowProfile{}), setup_.plan.policies[suspected.policy].carries);
}

bool Generator::prime(Target& target, const ConnectionCount& connection_count, Time now) {
  const auto count_of = [&](const FlowTemplate& flow_template) {
    return checker_.history_of(source_of(flow_template.key), connection_count, now).least;
  };
  if (target.primed == 0) {
    const FlowKey chosen = std::ranges::max(target.templates, {}, count_of).key;
    std::erase_if(target.templates, [&](const FlowTemplate& flow_template) {
      return flow_template.key.source != chosen.source;
    });
  }
  const std::uint64_t count = count_of(target.templates[0]);
  if (count >= connection_count.count) return true;
  // Only a refused connection is counted at once. Other kinds are counted when they have been judged.
  const bool may_have_enough = target.primed >= connection_count.count - count &&
                               connection_count.kind != ConnectionCount::Kind::failed;
  if (now < target.primed_at + 2 * setup_.plan.patience &&
      (may_have_enough || target.primed == 2 * connection_count.count))
    return false;
  if (target.primed == 2 * connection_count.count) return true;
  std::vector<FlowTemplate> usable;
  for (std::size_t policy = 0; policy < templates_.size(); ++policy) {
    const Policy& other = setup_.plan.policies[policy];
    if (other.after || !other.carries.empty() ||
        other.arrives == (connection_count.kind == ConnectionCount::Kind::blocked))
      continue;
    std::ranges::copy_if(templates_[policy], std::back_inserter(usable),
                         [&](const FlowTemplate& flow_template) {
                           return flow_template.key.source == target.templates[0].key.source &&
                                  flow_template.edge == target.templates[0].edge &&
                                  (flow_template.key.protocol == IPPROTO_TCP ||
                                   connection_count.kind != ConnectionCount::Kind::failed);
                         });
  }
  FlowTemplate flow_template = usable.empty() ? target.templates[0] : usable[draw(usable.size())];
  if (connection_count.kind == ConnectionCount::Kind::failed) flow_template.key.protocol = IPPROTO_TCP;
  launch(flow_template,
         connection_count.kind == ConnectionCount::Kind::failed ? FlowProfile{FlowProfile::Kind::failed}
                                                                : default_profile(flow_template),
         "");
  ++target.primed;
  target.primed_at = now;
  return false;
}

bool Generator::take_turn(Target& target, Time now) {
  const Policy& policy = setup_.plan.policies[target.policy];
  if (target.primed == 0)
    std::erase_if(target.templates, [&](const FlowTemplate& flow_template) {
      return is_taken_by_history(target.policy, flow_template, now);
    });
  if (target.templates.empty()) {
    unexercised_reasons_[target.policy] =
        "by their history, all of its sources come under a policy before it";
    return true;
  }
  if (policy.after && !prime(target, *policy.after, now)) return false;
  if (policy.after && checker_.history_of(source_of(target.templates[0].key), *policy.after, now).least <
                          policy.after->count) {
    unexercised_reasons_[target.policy] =
        fmt::format("{} test flows from {} did not come to {}", target.primed,
                    to_text(source_of(target.templates[0].key)), connection_count_text(*policy.after));
    target.templates.clear();
    return true;
  }
  std::erase_if(target.profiles, [&](const FlowProfile* profile) {
    return std::ranges::count(target.templates, profile->protocol(), plain_protocol) == 0;
  });
  launch_in_mix(target, true);
  return true;
}

void Generator::advance(Time now) {
  std::erase_if(active_, [&](const FlowRef& flow) {
    if (simulated_hosts_.is_busy(*flow, now)) return false;
    const bool was_slow = flow->last_progress - flow->began > setup_.plan.patience / 4;
    window_ = was_slow ? std::max<std::size_t>(window_ / 2, 1) : std::min(window_ + 1, widest_window);
    return true;
  });
  while (turn_ < targets_.size() && active_.empty() && take_turn(targets_[turn_], now)) {
    if (++turn_ != targets_.size()) continue;
    std::erase_if(targets_, [](const Target& target) { return target.templates.empty(); });
    std::tie(turn_, window_) = std::pair(targets_.size(), 1);
    if (targets_.empty()) left_ = 0;
  }
  while (turn_ == targets_.size() && left_ != 0 && active_.size() < window_)
    launch_in_mix(targets_[left_ % targets_.size()], false);
  if (repeated_ < to_repeat_ && active_.empty()) repeat(checker_.retries()[repeated_++]);
}

}  // namespace linksmith::shadow
