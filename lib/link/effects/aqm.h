// The `aqm` key, which selects a queue discipline. Each discipline has a file that registers a
// DisciplineKind.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "link/effects/registry.h"
#include "link/effects/values.h"

namespace linksmith::pipeline {
class DisciplineSlot;
}

namespace linksmith::effects {

struct Aqm;

struct DisciplineKind {
  std::string_view name;
  std::string_view sample;  // an example value of the key, for tests
  // Reads the parameters in `parameters`, and sets defaults for the others. Throws an InputError.
  void (*read)(const ParameterList& parameters, Aqm& aqm);
  // Writes the parameters, each preceded by a space.
  std::string (*write)(const Aqm& aqm);
  // Constructs the discipline in `slot`. `aqm` must outlive the discipline.
  void (*make)(pipeline::DisciplineSlot& slot, const Aqm& aqm);
  bool acts_on_enqueue = false;  // drops or marks at random on enqueue, as RED does
  bool drops_queued = false;
};

inline std::span<const DisciplineKind> disciplines() { return Registered<DisciplineKind>::all(); }

struct Aqm {
  const DisciplineKind* discipline = nullptr;  // null is drop-tail
  // RED: both thresholds are in packets, or both in bytes.
  QueueSize min{QueueSize::Unit::packets, 5};
  QueueSize max{QueueSize::Unit::packets, 15};
  Probability probability{0.1};
  double weight = 0.002;
  // CoDel and PIE.
  Duration target{};
  Duration interval{};
  // PIE.
  Duration burst = std::chrono::milliseconds(150);
  double alpha = 0.125;
  double beta = 1.25;

  bool is(std::string_view name) const noexcept { return discipline != nullptr && discipline->name == name; }
  bool draws() const noexcept { return discipline != nullptr && discipline->acts_on_enqueue; }
  bool operator==(const Aqm&) const = default;
};

// Throws an InputError without a source location.
Aqm read_aqm(std::string_view text);

}  // namespace linksmith::effects
