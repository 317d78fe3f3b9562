#include "link/pattern_result.h"

#include "link/pattern/cursor.h"

namespace linksmith::inline link {

void PatternResult::operator+=(const PatternResult& other) {
  if (other.reached > reached) {
    reached = other.reached;
    unreached_count = other.unreached_count;
    unreached = other.unreached;
  }
  flows += other.flows;
  flow_overflow += other.flow_overflow;
  bits_missed += other.bits_missed;
  after_end += other.after_end;
}

PatternResult result_of(const PatternUse& use, std::uint64_t reached) {
  PatternCursor cursor(*use.pattern, PatternEnd::stop);
  cursor.seek(reached + 1);
  PatternResult result{reached, use.pattern->hits() - cursor.index()};
  for (; cursor.hit() != no_position && result.unreached.size() < PatternResult::most_listed;
       cursor.advance())
    result.unreached.push_back(cursor.hit());
  result.after_end = reached - std::min(reached, use.last_position());
  return result;
}

}  // namespace linksmith::inline link
