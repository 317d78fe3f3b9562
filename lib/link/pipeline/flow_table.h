// What a pattern remembers of each connection, in a table of fixed size. A connection is forgotten when it
// has been silent for the timeout, or when it has closed and its place is needed.
#pragma once

#include <bit>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/unordered_set.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/huge_arena.h"
#include "link/pipeline/pattern_run.h"

namespace linksmith::pipeline {

class FlowTable : Immovable {
  using Loose = boost::intrusive::link_mode<boost::intrusive::normal_link>;

 public:
  struct Flow : boost::intrusive::list_base_hook<Loose>, boost::intrusive::unordered_set_base_hook<Loose> {
    explicit Flow(const PatternState& fresh) noexcept : state(fresh) {}

    FlowKey key;
    Time last_seen{};
    PatternState state;
    bool closed = false;
    bool had_new_data = false;                    // its latest segment, whose later fragments go by that
    std::optional<std::uint32_t> first_sequence;  // of its SYN
    std::optional<std::uint32_t> data_end;        // the sequence number after the highest data so far
  };

  FlowTable(std::uint32_t size, Duration timeout, const PatternState& fresh);

  static std::uint64_t bytes_for(std::uint32_t size) noexcept {
    return size * sizeof(Flow) + bucket_count(size) * sizeof(Index::bucket_type);
  }

  // The packet's connection, or null if that is new and there is no room. The packet is IP.
  Flow* visit(Headers& packet, Time now) noexcept;
  // Whether it is a TCP segment with data that its connection has not sent before.
  static bool brings_new_data(Flow& flow, Headers& packet) noexcept;

  // Asks for the memory that visits to these connections will need.
  void prefetch(std::span<const std::size_t> hashes) const noexcept;

  void clear() noexcept;
  std::uint64_t flows_seen() const noexcept { return flows_seen_; }

 private:
  struct KeyOf {
    using type = FlowKey;  // NOLINT(readability-identifier-naming): Boost's name
    const FlowKey& operator()(const Flow& flow) const noexcept { return flow.key; }
  };
  using Index = boost::intrusive::unordered_set<Flow, boost::intrusive::key_of_value<KeyOf>,
                                                boost::intrusive::power_2_buckets<true>>;
  using ByAge = boost::intrusive::list<Flow, boost::intrusive::constant_time_size<false>>;

  static std::size_t bucket_count(std::uint32_t size) noexcept {
    return std::bit_ceil(2 * std::size_t{size});
  }
  std::pmr::memory_resource* memory() const noexcept {
    return arena_ ? arena_.get() : std::pmr::new_delete_resource();
  }
  ByAge& list_of(const Flow& flow) noexcept { return flow.closed ? closed_ : open_; }
  Flow* make_room(Time now) noexcept;
  void restart(Flow& flow) noexcept;

  Duration timeout_;
  PatternState fresh_;
  std::unique_ptr<HugeArena> arena_;  // null for a small one
  std::pmr::vector<Flow> flows_;
  std::pmr::vector<Index::bucket_type> buckets_;
  Index index_;
  ByAge open_;
  ByAge closed_;
  std::size_t used_ = 0;
  std::uint64_t flows_seen_ = 0;
};

}  // namespace linksmith::pipeline
