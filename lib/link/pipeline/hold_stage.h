// Holds reordered packets until enough followers have overtaken them, or until they time out. A held packet's
// followers are the later packets of its rule or, if a pattern reordered it, of that pattern (and of its
// connection, with per_flow). A passing packet costs time only for the held packets that it follows.
#pragma once

#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "link/pipeline/context.h"
#include "link/timing_wheel.h"

namespace linksmith::pipeline {

class HoldStage : Immovable {
 public:
  HoldStage(Context& context, std::size_t queues)
      : context_(context), buckets_(std::max<std::size_t>(8192 / queues, 64)) {}

  bool empty() const noexcept { return timeouts_.empty(); }
  // A lower bound on the earliest timeout.
  Time next_timeout() const noexcept { return timeouts_.next_deadline(); }

  void hold(Record& record, Time until) noexcept;
  // Null if none has timed out by `now`.
  Record* take_expired(Time now) noexcept;
  // Counts `passer` as a follower, and adds the packets that it releases to `freed`, sorted by position. A
  // passer that was itself held counts only for packets with earlier positions.
  void pass(Record& passer, bool was_held, RecordList& freed) noexcept;

  // Recomputes each held packet's group. Removes and returns the packets whose rules are gone.
  RecordList regroup() noexcept;

 private:
  // Stored in a held record's PacketMeta, where it overwrites `delay`, `rate` and `jitter`.
  struct Timeout
      : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    Time time;
  };

  // A set of packets that count as each other's followers.
  struct Group {
    std::uint16_t pattern = 0;
    std::uint16_t rule = 0;  // if there is no pattern
    std::optional<FlowKey> flow{};

    bool operator==(const Group&) const = default;
  };

  static Timeout& timeout_of(Record& record) noexcept;
  Group group_of_held(Record& record) const noexcept;
  std::optional<Group> group_followed(Record& passer, const PatternRun& pattern) const noexcept;
  RecordList& bucket_of(const Group& group) noexcept;

  Context& context_;
  TimingWheel<boost::intrusive::list<Timeout, boost::intrusive::constant_time_size<false>>> timeouts_;
  std::vector<RecordList> buckets_;
};

}  // namespace linksmith::pipeline
