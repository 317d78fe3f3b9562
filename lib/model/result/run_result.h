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
#include "model/topology/topology.h"

namespace linksmith::inline result {

// How long after their deadlines frames were handed to the port.
struct Lateness {
  Duration p50{};
  Duration p99{};
  Duration max{};
};

// What a probe_injector of probes has shown of a direction. The loss is that since its keys last changed, and
// the latency the median of the last few, in seconds.
struct ProbeFigures {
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
  std::optional<ProbeFigures> probes{};

  // Without the entry for the packets that match none.
  std::span<const RuleResult> named_rules() const { return std::span(rules).subspan(rules.empty() ? 0 : 1); }
};

// A file that was written as the run went on.
struct OutputResult {
  std::string_view kind;
  std::filesystem::path path;
  std::uint64_t written = 0;
  std::uint64_t lost = 0;
};

// What a port has lost or failed at by itself.
struct PortLosses {
  std::uint64_t missed = 0;     // frames that came when it had no room
  std::uint64_t rx_errors = 0;  // frames that came damaged, or too long
  std::uint64_t tx_errors = 0;  // frames that it took and could not send
  std::uint64_t no_buffer = 0;  // times that it found the pool empty
};

struct PortResult {
  std::string name;
  PortLosses losses;
  std::uint64_t strays = 0;  // frames of a VLAN that no link has
  bool shared = false;       // by several directions, whose accounts then lack its losses
  std::uint64_t carrier_losses = 0;
};

struct WorkerResult {
  std::optional<unsigned> cpu;        // if it was pinned
  std::optional<unsigned> numa_node;  // of its pools, if it has a NIC on one
  std::vector<std::uint32_t> directions;
};

// One that a client made.
struct LiveChange {
  Time time;
  std::uint32_t direction;
  std::string what;  // "rewind", or all of the direction's keys from then on
};

struct MemoryUse {
  std::uint64_t budget = 0;
  std::uint64_t peak = 0;
  // Buffers that were not back in their pool at the end.
  std::uint64_t mbufs_lost = 0;
};

struct RunResult {
  Time started{};
  Duration duration{};
  std::vector<DirectionResult> directions;
  Lateness lateness;  // of all their frames together, once a live run has stopped
  std::vector<Firing> first_firings;
  std::uint64_t firing_count = 0;
  std::vector<LiveChange> first_changes;
  std::uint64_t change_count = 0;
  std::optional<Topology> ended_as;  // if clients changed it; the patterns' results are then of its patterns
  std::vector<PortResult> ports;
  std::vector<WorkerResult> workers;
  std::vector<OutputResult> outputs;
  MemoryUse memory;
  bool valid = true;
  bool lost_output = false;  // a file that was asked for lacks something
  std::vector<std::string> warnings;

  // Adds those of one thread's directions.
  void note_firings(const EventScheduler& scheduler);

  void spoil(std::string why) {
    valid = false;
    warnings.push_back(std::move(why));
  }
};

// Spoils the result wherever the network did not do what its topology says, apart from lateness, and warns of
// what is probably not meant.
void judge_run(RunResult& result, const Topology& topology);

}  // namespace linksmith::inline result
