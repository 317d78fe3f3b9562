#include "tools/verify/paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace linksmith::verify {
namespace {

constexpr double most_pairs_in_a_lan = 4096;
// The most partners that are compared for one leg, so that the work is not quadratic in a LAN's size.
constexpr std::size_t most_partners = 64;

// How little a partner leg masks this leg's own rate and loss. Higher is better.
auto clarity(const Leg& leg, const Leg& partner) {
  const bool usable = partner.loss() < 1 && !partner.skip_reason(Quantity::loss);
  return std::tuple(usable, std::min(leg.expected_rate(), partner.expected_rate()), -partner.loss());
}

// The two up legs (side 0) or down legs (side 1) of a LAN that mask a partner least. The second is needed
// because a member cannot be its own partner.
std::array<std::uint32_t, 2> clearest_legs(std::span<const Leg> legs, std::span<const std::uint32_t> up_legs,
                                           std::uint32_t side) {
  const auto own_clarity = [&](std::uint32_t up_leg) {
    return clarity(legs[up_leg + side], legs[up_leg + side]);
  };
  std::array<std::uint32_t, 2> clearest{};
  std::ranges::partial_sort_copy(up_legs, clearest, std::greater{}, own_clarity, own_clarity);
  return {clearest[0] + side, clearest[1] + side};
}

// Whether another path that passed shows that this leg did not cause the failure.
bool is_cleared(const Leg* leg, const Check& failure, const std::map<const Leg*, double>& cleared) {
  const auto found = cleared.find(leg);
  return found != cleared.end() && (failure.quantity != Quantity::bandwidth ||
                                    found->second >= failure.expected.value_or(found->second));
}

}  // namespace

Paths::Paths(const Topology& topology, std::vector<EndId> ends, const TestContext& context,
             const std::set<std::uint32_t>* only)
    : legs_(Leg::all_of(topology)), ends_(std::move(ends)), context_(context), only_(only) {
  std::map<std::string, std::vector<std::uint32_t>> lans;
  for (std::uint32_t index = 0; index < legs_.size(); ++index) {
    const Link& link = topology.links[index / 2];
    if (link.in_lan && index % 2 == 0) lans[link.name].push_back(index);
    if (!link.in_lan && (only == nullptr || only->contains(index)))
      test_path_for({index, index}).thorough = true;
  }
  for (const auto& [name, up_legs] : lans) add_lan(up_legs);
}

TestPath& Paths::test_path_for(LegPair legs) {
  TestPath*& test_path = by_legs_[legs];
  if (test_path != nullptr) return *test_path;
  const auto [first, last] = legs;
  test_path = &test_paths_.emplace_back(
      first == last ? std::vector{&legs_[first]} : std::vector{&legs_[first], &legs_[last]}, ends_[first],
      ends_[last ^ 1U], context_);
  test_path->thorough = false;
  if (const auto back = by_legs_.find({last ^ 1U, first ^ 1U}); back != by_legs_.end()) {
    test_path->opposite = back->second;
    back->second->opposite = test_path;
  }
  return *test_path;
}

void Paths::add_lan(std::span<const std::uint32_t> up_legs) {
  if (up_legs.size() == 1) {
    omissions_.push_back(Check{Quantity::connectivity, legs_[up_legs[0]].direction.name()}.with(
        Verdict::skipped, "the LAN has no other member to probe it with"));
    return;
  }
  const auto first = std::ssize(test_paths_);
  for (std::size_t i = 0; i < up_legs.size(); ++i) {
    const LegPair next{up_legs[i], up_legs[(i + 1) % up_legs.size()] + 1};
    if (only_ == nullptr || only_->contains(next.first) || only_->contains(next.second))
      test_path_for(next).thorough = true;
  }
  add_better_partners(up_legs);
  if (only_ == nullptr) add_other_pairs(up_legs);
  for (TestPath& test_path : std::ranges::subrange(test_paths_.begin() + first, test_paths_.end()))
    test_path.neighbours = up_legs.size() - 1;
}

void Paths::add_better_partners(std::span<const std::uint32_t> up_legs) {
  const std::size_t members = up_legs.size();
  const std::array clearest{clearest_legs(legs_, up_legs, 0), clearest_legs(legs_, up_legs, 1)};
  for (std::size_t member = 0; member < members; ++member) {
    for (const std::uint32_t side : {0U, 1U}) {
      const std::uint32_t own = up_legs[member] + side;
      if (only_ != nullptr && !only_->contains(own)) continue;
      // Step 1 is the member's neighbour in the ring. Starting there spreads the pairs over equal partners.
      const auto partner = [&](std::size_t step) {
        return up_legs[(member + (side == 0 ? step : members - step)) % members] + 1 - side;
      };
      std::uint32_t best = partner(1);
      const auto consider = [&](std::uint32_t other) {
        if (other != (own ^ 1U) && clarity(legs_[own], legs_[other]) > clarity(legs_[own], legs_[best]))
          best = other;
      };
      for (std::size_t step = 2; step < std::min(members, most_partners + 1); ++step) consider(partner(step));
      std::ranges::for_each(clearest[1 - side], consider);
      test_path_for(side == 0 ? LegPair{own, best} : LegPair{best, own}).thorough = true;
    }
  }
}

// The extra pairs take turns on the legs, so only as many are added as fit in a quarter of the budget.
// Patterns count probes, so with patterns each turn is a whole measurement.
void Paths::add_other_pairs(std::span<const std::uint32_t> up_legs) {
  const std::size_t members = up_legs.size();
  double turn = 0;
  for (std::size_t i = 0; i < members; ++i) {
    const TestPath& test_path = test_path_for({up_legs[i], up_legs[(i + 1) % members] + 1});
    const double probes = test_path.delays().jitter > 0 ? 20 / test_path.delays().independence : 7;
    turn = std::max(turn, probes * (test_path.safe_interval() + test_path.delays().spacing()) /
                                  std::max(1 - test_path.loss(), 0.1) +
                              (test_path.has_patterns() ? 0.05 + test_path.delays().delay : 0));
  }
  const auto size = static_cast<double>(members);
  const auto turns =
      static_cast<std::size_t>(std::min({context_.budget / 4 / turn, most_pairs_in_a_lan / size, size - 2}));
  // The reverse of the ring comes first, so that RTTs can be measured.
  for (std::size_t shift = members - 1; shift + turns >= members; --shift) {
    for (std::size_t i = 0; i < members; ++i) test_path_for({up_legs[i], up_legs[(i + shift) % members] + 1});
  }
  if (turns + 2 >= members) return;
  omissions_.push_back(Check{Quantity::connectivity, {legs_[up_legs[0]].direction.name().link, "", ""}}.with(
      Verdict::skipped, fmt::format("every leg was probed, but only about {} of the {} pairs",
                                    members * (turns + 1), members * (members - 1))));
}

std::vector<TestPath*> Paths::all() {
  std::vector<TestPath*> chosen;
  chosen.reserve(test_paths_.size());
  for (TestPath& test_path : test_paths_) chosen.push_back(&test_path);
  return chosen;
}

std::vector<TestPath*> Paths::thorough() {
  std::vector<TestPath*> chosen = all();
  std::erase_if(chosen, [](const TestPath* test_path) { return !test_path->thorough; });
  return chosen;
}

void Paths::cover_live_legs() {
  std::set<const Leg*> covered;
  for (const TestPath* const test_path : thorough()) {
    if (test_path->carries()) covered.insert(test_path->legs().begin(), test_path->legs().end());
  }
  for (TestPath& test_path : test_paths_) {
    if (!test_path.carries() ||
        std::ranges::all_of(test_path.legs(), [&](const Leg* leg) { return covered.contains(leg); }))
      continue;
    test_path.thorough = true;
    covered.insert(test_path.legs().begin(), test_path.legs().end());
  }
}

std::map<const Leg*, double> Paths::cleared(Quantity quantity) const {
  std::map<const Leg*, double> legs;
  for (const TestPath& test_path : test_paths_) {
    if (!test_path.on_lan() || !test_path.has(quantity, Verdict::pass) || test_path.loss() == 1) continue;
    for (const Leg* const leg : test_path.legs())
      legs[leg] = std::max(legs[leg], test_path.result(quantity)->expected.value_or(0));
  }
  return legs;
}

std::vector<TestPath*> Paths::follow_ups(Quantity quantity) {
  const std::map<const Leg*, double> good = cleared(quantity);
  std::map<std::pair<std::string_view, std::uint32_t>, std::vector<const Leg*>> good_by_side;  // of each LAN
  for (const auto& [leg, value] : good)
    good_by_side[{leg->direction.link().name, leg->index % 2}].push_back(leg);
  std::vector<TestPath*> more;
  std::map<const Leg*, int> uses;
  for (const TestPath* const failed : all()) {
    if (!failed->on_lan() || !failed->has(quantity, Verdict::fail)) continue;
    const auto is_good = [&](const Leg* leg) { return is_cleared(leg, *failed->result(quantity), good); };
    if (std::ranges::any_of(failed->legs(), is_good)) continue;
    for (const Leg* const leg : failed->legs()) {
      const auto pair_with = [&](const Leg* other) {
        return leg->index % 2 == 0 ? LegPair{leg->index, other->index} : LegPair{other->index, leg->index};
      };
      const Leg* best = nullptr;
      const std::vector<const Leg*>& others = good_by_side[{leg->direction.link().name, 1 - leg->index % 2}];
      const std::size_t start = others.size() > most_partners ? leg->index / 2 : 0;
      for (std::size_t i = 0; i < std::min(others.size(), most_partners); ++i) {
        const Leg* const other = others[(start + i) % others.size()];
        const auto known = by_legs_.find(pair_with(other));
        if (other->index == (leg->index ^ 1U) ||
            (known != by_legs_.end() && known->second->result(quantity) != nullptr))
          continue;
        if (best == nullptr ||
            std::pair(clarity(*leg, *other), -uses[other]) > std::pair(clarity(*leg, *best), -uses[best]))
          best = other;
      }
      if (best == nullptr || uses[leg]++ != 0) continue;
      ++uses[best];
      more.push_back(&test_path_for(pair_with(best)));
    }
  }
  return more;
}

void Paths::trace_failures(Quantity quantity) {
  std::set<Leg*> sound;
  const std::map<const Leg*, double> good = cleared(quantity);
  for (TestPath& test_path : test_paths_) {
    for (Check& check : test_path.checks) {
      if (!test_path.on_lan() || check.quantity != quantity || check.verdict != Verdict::fail ||
          check.aspect == Aspect::round_trip)
        continue;
      const Leg* const up = test_path.legs()[0];
      const Leg* const down = test_path.legs()[1];
      if (quantity == Quantity::queue) {
        check.leg = test_path.bottleneck().direction.name();
      } else if (is_cleared(up, check, good) != is_cleared(down, check, good)) {
        check.leg = (is_cleared(up, check, good) ? down : up)->direction.name();
        if (quantity == Quantity::bandwidth)
          sound.insert(test_path.legs()[is_cleared(up, check, good) ? 0 : 1]);
      }
    }
  }
  std::ranges::for_each(sound, &Leg::trust_rate);
}

std::vector<Check> Paths::checks() const {
  std::vector<Check> all;
  for (const auto& [legs, test_path] : by_legs_) {
    const auto first = all.insert(all.end(), test_path->checks.begin(), test_path->checks.end());
    std::stable_sort(first, all.end(),
                     [](const Check& a, const Check& b) { return a.quantity < b.quantity; });
  }
  all.insert(all.end(), omissions_.begin(), omissions_.end());
  return all;
}

}  // namespace linksmith::verify
