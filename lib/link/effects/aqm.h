// The `aqm` key, which selects a queue discipline. Each discipline has a file that registers a
// DisciplineKind.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "link/effects/registry.h"
#include "link/effects/values.h"

namespace linksmith::pipeline {
class DisciplineSlot;
struct DisciplineHost;
}  // namespace linksmith::pipeline

namespace linksmith::effects {

struct Aqm;

struct DisciplineKind {
  std::string_view name;
  // The names that take a value, of which the first may be left out, and those that stand alone.
  std::string_view parameters{};
  std::string_view switches{};
  std::string_view sample;  // an example value of the key, for tests
  // Reads the parameters in `parameters`, and sets defaults for the others. Throws an InputError.
  void (*read)(const ParameterList& parameters, Aqm& aqm);
  // Writes the parameters, each preceded by a space.
  std::string (*write)(const Aqm& aqm);
  // Constructs the discipline in `slot`. `aqm` must outlive the discipline.
  void (*make)(pipeline::DisciplineSlot& slot, const Aqm& aqm, const pipeline::DisciplineHost& host);
  bool acts_on_enqueue = false;
  bool draws = false;  // what it does on enqueue is random, as with RED, and goes into a recording
  bool drops_queued = false;
  // Set for a MultiQueue: the bytes that it needs as DisciplineHost::memory.
  std::size_t (*memory)(const Aqm& aqm) noexcept = nullptr;
  std::uint64_t usual_limit = 0;  // the queue's default size in packets, if the discipline has its own
};

inline std::span<const DisciplineKind> disciplines() { return Registered<DisciplineKind>::all(); }

struct Aqm {
  const DisciplineKind* discipline = nullptr;  // null is drop-tail
  // RED: both thresholds are in packets, or both in bytes.
  QueueSize min{QueueSize::Unit::packets, 5};
  QueueSize max{QueueSize::Unit::packets, 15};
  Probability probability{0.1};  // also DualPI2's classic_protection
  double weight = 0.002;
  // CoDel, PIE and those that build on them.
  Duration target{};
  Duration interval{};
  // PIE.
  Duration burst = std::chrono::milliseconds(150);
  double alpha = 0.125;
  double beta = 1.25;
  std::optional<std::uint64_t> limit{};  // in packets; it replaces the key `queue`
  std::uint64_t memory_limit = 0;        // 0 is none
  std::optional<bool> ecn{};             // nullopt follows the key `ecn`
  Duration ce_threshold = Duration::max();
  // FQ-CoDel.
  std::uint32_t flows = 0;
  std::uint32_t quantum = 0;
  std::uint32_t drop_batch = 0;
  // Step marking and DualPI2.
  QueueSize step{};
  std::uint64_t least_to_step = 0;
  double coupling = 0;
  bool drops_on_overload = true;
  bool takes_any_ect = false;

  bool is(std::string_view name) const noexcept { return discipline != nullptr && discipline->name == name; }
  bool draws() const noexcept { return discipline != nullptr && discipline->draws; }
  bool has_many_queues() const noexcept { return discipline != nullptr && discipline->memory != nullptr; }
  bool operator==(const Aqm&) const = default;
};

// Throws an InputError without a source location.
Aqm read_aqm(std::string_view text);

// Parsers for the parameters that several disciplines have.
std::uint64_t read_packet_limit(std::string_view text);
std::uint64_t read_memory_limit(std::string_view text);
// In packets, bytes or time.
QueueSize read_threshold(std::string_view text);
// Whether the first of two opposite switches is given; nullopt if neither is.
std::optional<bool> one_of_two(const ParameterList& parameters, std::string_view first,
                               std::string_view second);

}  // namespace linksmith::effects
