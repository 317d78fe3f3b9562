#include "tools/shadow/generator.h"

#include <fmt/format.h>

namespace linksmith::shadow {
namespace {

constexpr std::size_t widest_window = 32;
// Source ports stay below Linux's ephemeral range, where the clones may still have conntrack entries.
constexpr std::uint64_t first_port = 10'000;
constexpr std::uint64_t ports = 22'768;

std::uint8_t plain_protocol(const Aim& aim) {
  return aim.key.protocol == IPPROTO_ICMPV6 ? std::uint8_t{IPPROTO_ICMP} : aim.key.protocol;
}

// One request and one response, for when the mix has no connection of this protocol.
Sketch plain_sketch(const Aim& aim) {
  using enum Sketch::Kind;
  return {plain_protocol(aim) == IPPROTO_TCP   ? tcp
          : plain_protocol(aim) == IPPROTO_UDP ? udp
                                               : icmp,
          aim.key.destination_port,
          false,
          {1, 1},
          {{{100}, {100}}}};
}

}  // namespace

Generator::Generator(const Scene& scene, const Resolver& resolver, const SimulatedHosts& hosts, Caller call,
                     std::vector<Sketch> mix, std::uint64_t flows, std::uint32_t mtu)
    : scene_(scene),
      resolver_(resolver),
      simulated_hosts_(hosts),
      call_(std::move(call)),
      mix_(std::move(mix)),
      mtu_(mtu),
      draws_(scene.plan.seed, {"synthetic"}),
      left_(flows),
      excuses_(scene.plan.policies.size()) {
  for (std::size_t policy = 0; policy < excuses_.size(); ++policy) {
    aims_.push_back(find_aims(policy, scene, resolver, mix_, draws_.named("hosts")));
    if (resolver.findings().policies[policy].is_exercised()) continue;
    if (aims_.back().empty()) {
      excuses_[policy] =
          "no TCP, UDP or ping flow from outside was found that it takes, and no policy before it does";
      continue;
    }
    Target& target = targets_.emplace_back(Target{policy, aims_.back()});
    for (const Sketch& sketch : mix_) {
      if (std::ranges::count(target.aims, sketch.protocol(), plain_protocol) != 0)
        target.sketches.push_back(&sketch);
    }
  }
  // A source's history cannot be undone, so the policies that need the shortest history go first.
  std::ranges::stable_sort(targets_, {}, [&](const Target& target) {
    return scene.plan.policies[target.policy].after.value_or(Tally{}).count;
  });
  if (targets_.empty()) left_ = 0;
}

bool Generator::is_taken_by_history(std::size_t policy, const Aim& aim, Time now) const {
  for (std::size_t earlier = 0; earlier < policy; ++earlier) {
    const std::optional<Tally>& after = scene_.plan.policies[earlier].after;
    if (after && resolver_.history_of(source_of(aim.key), *after, now).most >= after->count &&
        resolver_.fits(earlier, flow_for(aim.key, scene_.plan.policies[policy].carries)))
      return true;
  }
  return false;
}

void Generator::launch(const Aim& aim, Sketch sketch, const std::string& carries) {
  FlowKey key = aim.key;
  if (key.source_port == 0) key.source_port = static_cast<std::uint16_t>(first_port + ports_used_++ % ports);
  if (sketch.kind == Sketch::Kind::icmp) key.destination_port = key.source_port;
  const bool is_tcp = sketch.kind == Sketch::Kind::tcp;
  if (sketch.packets[0] == 0 && (is_tcp ? !carries.empty() : sketch.kind != Sketch::Kind::failed))
    sketch.packets[0] = 1;
  if (sketch.port != key.destination_port) sketch.is_web = false;
  sketch.is_web = is_tcp && (sketch.is_web || is_http_request(carries) ||
                             std::set{80, 3128, 8080}.contains(key.destination_port));
  Flow flow = flow_for(key, sketch.packets[0] != 0 ? first_words(sketch, key, carries, mtu_) : "");
  made_.add(sketch);
  flow.script = std::move(sketch);
  active_.push_back(call_(std::move(flow), aim.door));
}

void Generator::launch_in_mix(const Target& target, bool is_first) {
  const std::string& carries = scene_.plan.policies[target.policy].carries;
  const Sketch* const drawn =
      target.sketches.empty() ? nullptr : target.sketches[draw(target.sketches.size())];
  std::vector<const Aim*> aims;
  for (const bool on_its_port : {true, false}) {
    if (!aims.empty()) break;
    for (const Aim& aim : target.aims) {
      if (drawn == nullptr || (plain_protocol(aim) == drawn->protocol() &&
                               (!on_its_port || aim.key.destination_port == drawn->port)))
        aims.push_back(&aim);
    }
  }
  const Aim& aim = *aims[draw(aims.size())];
  // A connection without data tests less, so do not use one as the first, or for a policy with `carries`.
  const bool will_do = drawn != nullptr && (drawn->packets[0] != 0 || (!is_first && carries.empty()));
  launch(aim, will_do ? *drawn : plain_sketch(aim), carries);
  active_.back()->is_crowded = !is_first;
  left_ -= left_ != 0 ? 1 : 0;
}

void Generator::repeat(const Violation& doubted) {
  const Flow& flow = *doubted.flow;
  Aim aim{flow.door.value_or(0), flow.key};
  if (aim.key.source_port >= first_port && aim.key.source_port < first_port + ports) aim.key.source_port = 0;
  launch(aim, flow.script.value_or(Sketch{}), scene_.plan.policies[doubted.policy].carries);
}

bool Generator::prime(Target& target, const Tally& tally, Time now) {
  const auto count_of = [&](const Aim& aim) {
    return resolver_.history_of(source_of(aim.key), tally, now).least;
  };
  if (target.primed == 0) {
    const FlowKey chosen = std::ranges::max(target.aims, {}, count_of).key;
    std::erase_if(target.aims, [&](const Aim& aim) { return aim.key.source != chosen.source; });
  }
  const std::uint64_t count = count_of(target.aims[0]);
  if (count >= tally.count) return true;
  // Only a refused connection is counted at once. Other kinds are counted when they have been judged.
  const bool may_have_enough = target.primed >= tally.count - count && tally.kind != Tally::Kind::failed;
  if (now < target.primed_at + 2 * scene_.plan.patience &&
      (may_have_enough || target.primed == 2 * tally.count))
    return false;
  if (target.primed == 2 * tally.count) return true;
  std::vector<Aim> usable;
  for (std::size_t policy = 0; policy < aims_.size(); ++policy) {
    const Policy& other = scene_.plan.policies[policy];
    if (other.after || !other.carries.empty() || other.arrives == (tally.kind == Tally::Kind::blocked))
      continue;
    std::ranges::copy_if(aims_[policy], std::back_inserter(usable), [&](const Aim& aim) {
      return aim.key.source == target.aims[0].key.source && aim.door == target.aims[0].door &&
             (aim.key.protocol == IPPROTO_TCP || tally.kind != Tally::Kind::failed);
    });
  }
  Aim aim = usable.empty() ? target.aims[0] : usable[draw(usable.size())];
  if (tally.kind == Tally::Kind::failed) aim.key.protocol = IPPROTO_TCP;
  launch(aim, tally.kind == Tally::Kind::failed ? Sketch{Sketch::Kind::failed} : plain_sketch(aim), "");
  ++target.primed;
  target.primed_at = now;
  return false;
}

bool Generator::take_turn(Target& target, Time now) {
  const Policy& policy = scene_.plan.policies[target.policy];
  if (target.primed == 0)
    std::erase_if(target.aims, [&](const Aim& aim) { return is_taken_by_history(target.policy, aim, now); });
  if (target.aims.empty()) {
    excuses_[target.policy] = "by their history, all of its sources come under a policy before it";
    return true;
  }
  if (policy.after && !prime(target, *policy.after, now)) return false;
  if (policy.after &&
      resolver_.history_of(source_of(target.aims[0].key), *policy.after, now).least < policy.after->count) {
    excuses_[target.policy] = fmt::format("{} test flows from {} did not come to {}", target.primed,
                                          to_text(source_of(target.aims[0].key)), tally_text(*policy.after));
    target.aims.clear();
    return true;
  }
  std::erase_if(target.sketches, [&](const Sketch* sketch) {
    return std::ranges::count(target.aims, sketch->protocol(), plain_protocol) == 0;
  });
  launch_in_mix(target, true);
  return true;
}

void Generator::advance(Time now) {
  std::erase_if(active_, [&](const FlowRef& flow) {
    if (simulated_hosts_.is_busy(*flow, now)) return false;
    const bool was_slow = flow->stirred - flow->began > scene_.plan.patience / 4;
    window_ = was_slow ? std::max<std::size_t>(window_ / 2, 1) : std::min(window_ + 1, widest_window);
    return true;
  });
  while (turn_ < targets_.size() && active_.empty() && take_turn(targets_[turn_], now)) {
    if (++turn_ != targets_.size()) continue;
    std::erase_if(targets_, [](const Target& target) { return target.aims.empty(); });
    std::tie(turn_, window_) = std::pair(targets_.size(), 1);
    if (targets_.empty()) left_ = 0;
  }
  while (turn_ == targets_.size() && left_ != 0 && active_.size() < window_)
    launch_in_mix(targets_[left_ % targets_.size()], false);
  if (repeated_ < to_repeat_ && active_.empty()) repeat(resolver_.doubts()[repeated_++]);
}

}  // namespace linksmith::shadow
