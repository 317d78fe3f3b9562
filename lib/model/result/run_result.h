// What a run or a replay did, and whether it can be trusted.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/quantities.h"
#include "link/accounts.h"
#include "link/event_scheduler.h"
#include "link/pattern_result.h"
#include "link/transit_times.h"
#include "model/result/port_abilities.h"
#include "model/topology/topology.h"

namespace linksmith::inline result {

// How long after their deadlines frames were handed to the port.
struct Lateness {
  Duration p50{};
  Duration p99{};
  Duration max{};
};

// A direction's measurements from injected probes. `loss` covers the time since the direction's keys last
// changed. `latency` is the median of the last few probes, in seconds.
struct ProbeStats {
  std::uint64_t sent = 0;
  std::uint64_t arrived = 0;
  std::uint64_t lost = 0;
  std::optional<double> loss;
  double expected_loss = 0;
  bool loss_is_off = false;
  std::optional<double> latency;
  std::optional<double> expected_latency;
  bool latency_is_off = false;
};

struct DirectionResult {
  DirectionName name;
  Accounts accounts;
  Lateness lateness;
  std::uint32_t index = 0;                // in Topology::directions()
  std::vector<PatternResult> patterns{};  // in the order of Shaping::all_patterns()
  Transit transit{};
  std::vector<RuleResult> rules{};  // as Direction::rule_results() gives them
  std::optional<ProbeStats> probes{};

  // Adds the counts of another shard of the direction.
  void add_shard(const DirectionResult& other);
  // `rules` without its first entry, which counts the packets that match no rule.
  std::span<const RuleResult> named_rules() const { return std::span(rules).subspan(rules.empty() ? 0 : 1); }
};

// An output file, such as a pcap or a packet log, that was written during the run.
struct OutputResult {
  std::string_view kind;
  std::filesystem::path path;
  std::uint64_t written = 0;
  std::uint64_t lost = 0;
};

// A port's own drop and error counters.
struct PortLosses {
  std::uint64_t missed = 0;      // frames dropped because the RX ring was full
  std::uint64_t rx_errors = 0;   // frames received damaged or oversized
  std::uint64_t tx_errors = 0;   // frames accepted for TX but not sent
  std::uint64_t no_buffer = 0;   // RX mbuf allocation failures
  std::uint64_t full_rings = 0;  // for a NIC that cannot count `missed`: how often its ring was nearly full
};

struct PortResult {
  std::string name;
  PortLosses losses;
  std::uint64_t unknown_vlan_frames = 0;  // frames whose VLAN belongs to no link
  bool shared = false;                    // several directions use it, and their counters omit its losses
  std::uint64_t carrier_losses = 0;
  PortAbilities abilities{};
};

struct WorkerResult {
  std::optional<unsigned> cpu;        // if it was pinned
  std::optional<unsigned> numa_node;  // of its mbuf pools, if its NIC has a NUMA node
  std::vector<std::uint32_t> directions;
  std::uint64_t received = 0;  // shows how evenly the connections have spread
};

// A change that a control client made during the run.
struct LiveChange {
  Time time;
  std::uint32_t direction;
  std::string what;  // "rewind", or all of the direction's keys from then on
};

struct MemoryUse {
  std::uint64_t budget = 0;
  std::uint64_t peak = 0;
  // mbufs that had not returned to their pool when the run ended.
  std::uint64_t mbufs_lost = 0;
};

struct RunResult {
  Time started{};
  Duration duration{};
  std::vector<DirectionResult> directions;
  Lateness lateness;  // over all directions; set once a live run has stopped
  std::vector<Firing> first_firings;
  std::uint64_t firing_count = 0;
  std::vector<LiveChange> first_changes;
  std::uint64_t change_count = 0;
  std::optional<Topology> final_topology;  // set if clients changed it; pattern results refer to it
  std::vector<PortResult> ports;
  std::vector<WorkerResult> workers;
  std::vector<OutputResult> outputs;
  MemoryUse memory;
  bool valid = true;
  bool lost_output = false;  // a requested output file is incomplete
  std::vector<std::string> warnings;

  // Merges in the trigger firings from one thread's scheduler.
  void note_firings(const EventScheduler& scheduler);

  void invalidate(std::string why) {
    valid = false;
    warnings.push_back(std::move(why));
  }
};

// Marks the result invalid if the network deviated from its topology, and warns of probable mistakes.
// Lateness is checked separately, by check_lateness().
void check_run_validity(RunResult& result, const Topology& topology);

}  // namespace linksmith::inline result
