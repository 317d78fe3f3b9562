#include "verify/check.h"

#include <algorithm>

namespace linksmith {

Verdict overall_verdict(std::span<const Check> checks) {
  const auto any = [&](Verdict verdict) { return std::ranges::count(checks, verdict, &Check::verdict) != 0; };
  if (any(Verdict::fail)) return Verdict::fail;
  return any(Verdict::pass) && !any(Verdict::inconclusive) ? Verdict::pass : Verdict::inconclusive;
}

}  // namespace linksmith
