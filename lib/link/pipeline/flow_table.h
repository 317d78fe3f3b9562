// A fixed-size table of a pattern's per-connection state. A connection is forgotten when it has been idle for
// the timeout, or when it has closed and its entry is needed.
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
    bool had_new_data = false;                    // of the latest segment; later fragments inherit it
    std::optional<std::uint32_t> first_sequence;  // of its SYN
    std::optional<std::uint32_t> data_end;        // the sequence number after the highest data so far
  };

  FlowTable(std::uint32_t size, Duration timeout, const PatternState& fresh);

  static std::uint64_t bytes_for(std::uint32_t size) noexcept {
    return size * sizeof(Flow) + bucket_count(size) * sizeof(Index::bucket_type);
  }

  // The packet's connection, or null if the connection is new and the table is full. The packet must be IP.
  Flow* visit(Headers& packet, Time now) noexcept;
  // Whether the packet is a TCP segment with new data, as opposed to a retransmission or a bare ACK.
  static bool brings_new_data(Flow& flow, Headers& packet) noexcept;

  // Prefetches the entries that visit() will need for the connections with these hashes.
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
  std::unique_ptr<HugeArena> arena_;  // null for a small table
  std::pmr::vector<Flow> flows_;
  std::pmr::vector<Index::bucket_type> buckets_;
  Index index_;
  ByAge open_;
  ByAge closed_;
  std::size_t used_ = 0;
  std::uint64_t flows_seen_ = 0;
};

}  // namespace linksmith::pipeline
