#include "tools/verify/check.h"

#include <algorithm>

namespace linksmith::verify {

Verdict overall_verdict(std::span<const Check> checks) {
  const auto any = [&](Verdict verdict) { return std::ranges::count(checks, verdict, &Check::verdict) != 0; };
  if (any(Verdict::fail)) return Verdict::fail;
  // Isolation succeeds when nothing arrives, which is also what a tester that reaches nothing would see.
  const auto is_of_isolation = [](const Check& check) { return check.quantity == Quantity::isolation; };
  const bool shown = std::ranges::all_of(checks, is_of_isolation)
                         ? any(Verdict::pass)
                         : std::ranges::any_of(checks, [&](const Check& check) {
                             return check.verdict == Verdict::pass && !is_of_isolation(check);
                           });
  const bool is_in_doubt =
      any(Verdict::inconclusive) || std::ranges::any_of(checks, &Check::leaves_unmeasured);
  return shown && !is_in_doubt ? Verdict::pass : Verdict::inconclusive;
}

}  // namespace linksmith::verify
