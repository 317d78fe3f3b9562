// Holds reordered packets until their followers have passed, or their time is up. Followers are the packets
// that a held one's position was counted among: those of its rule, or of its pattern and maybe its
// connection. A passing packet costs by the held ones that it is a follower of, not by all.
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
  // No later than the earliest timeout.
  Time next_timeout() const noexcept { return timeouts_.next_deadline(); }

  void hold(Record& record, Time until) noexcept;
  // Null if none has timed out by `now`.
  Record* take_expired(Time now) noexcept;
  // Adds those to `freed` whose last follower this is, by position. A passer that was itself held follows
  // only those that came before it.
  void pass(Record& passer, bool was_held, RecordList& freed) noexcept;

  // Finds each packet's group anew. Returns those whose rules are gone, and which it no longer holds.
  RecordList regroup() noexcept;

 private:
  // It lies in a held record's PacketMeta, over `delay`, `rate` and `jitter`.
  struct Timeout
      : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    Time time;
  };

  // Packets that follow each other.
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
