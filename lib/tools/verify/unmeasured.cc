#include "tools/verify/unmeasured.h"

#include <fmt/format.h>

#include <algorithm>

#include "link/effects/descriptor.h"
#include "tools/verify/unmodelled_effects.h"

namespace linksmith::verify {
namespace {

bool keys_state(const Conditions& keys, Quantity quantity) {
  if (quantity == Quantity::bandwidth)
    return keys.nominal_rate().limited() || effects::named("policer").is_set(keys);
  if (quantity == Quantity::latency) return keys.delay > Duration::zero();
  return quantity == Quantity::loss && keys.loss.mean() > 0;
}

bool pattern_states(const PatternUse& use, Quantity quantity) {
  const Effect effect = use.effect();
  if (quantity == Quantity::bandwidth) return effect == Effect::rate;
  if (quantity == Quantity::latency) return effect == Effect::delay;
  return quantity == Quantity::loss && (effect == Effect::loss || effect == Effect::loss_rate);
}

// Whether the file states the quantity: in keys, a rule, a trigger, or a pattern that was not verified.
bool states(const TestPath& test_path, Quantity quantity) {
  bool found = false;
  for (const Leg* const leg : test_path.legs()) {
    for_each_set_of_keys(leg->shaping(),
                         [&](const Conditions& keys) { found = found || keys_state(keys, quantity); });
    for (const PatternUse* const use : leg->shaping().all_patterns()) {
      const bool is_covered = shows_on_probes(*use) && test_path.has(Quantity::pattern, Verdict::pass);
      found = found || (pattern_states(*use, quantity) && !is_covered);
    }
  }
  return found;
}

void note_mtu(TestPath& test_path) {
  std::uint32_t mtu = std::numeric_limits<std::uint32_t>::max();
  bool is_stated = false;
  for (const Leg* const leg : test_path.legs()) {
    mtu = std::min(mtu, leg->shaping().mtu.value_or(default_mtu));
    is_stated = is_stated || leg->shaping().mtu;
  }
  if (!is_stated || test_path.longest_planned >= mtu + ethernet_header_size) return;
  Check& check = test_path.checks.emplace_back(
      test_path.check(Quantity::connectivity)
          .with(Verdict::skipped, fmt::format("no probe of {} bytes was sent", mtu)));
  check.aspect = Aspect::mtu;
  check.leaves_unmeasured = true;
}

}  // namespace

void mark_unmeasured(TestPath& test_path) {
  // A path that should carry nothing has nothing else to measure.
  const bool is_barred = std::ranges::any_of(test_path.legs(), [](const Leg* leg) {
    return leg->shaping().down || leg->shaping().loss.mean() == 1;
  });
  if (is_barred || test_path.has(Quantity::connectivity, Verdict::fail)) return;
  for (Check& check : test_path.checks)
    check.leaves_unmeasured =
        check.verdict == Verdict::skipped && !check.has_bound && states(test_path, check.quantity);
  if (test_path.context().tests.empty() && test_path.result(Quantity::loss) != nullptr) note_mtu(test_path);
}

}  // namespace linksmith::verify
