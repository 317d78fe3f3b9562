// Step marking, as DCTCP expects of a switch (RFC 8257): above a threshold, every ECN-capable packet is
// marked.
#include "link/effects/aqm.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {
namespace {

void read_step(const ParameterList& parameters, Aqm& aqm) {
  const std::optional<QueueSize> threshold = parameters.read("threshold", read_threshold);
  if (!threshold) throw InputError("the threshold is missing; write 'step 20 packets' or 'step 1ms'");
  aqm.step = *threshold;
}

// A length is compared with the queue that a packet finds, and a time with how long it has waited.
class StepMarker final : public pipeline::QueueDiscipline {
 public:
  explicit StepMarker(const Aqm& aqm) noexcept : threshold_(aqm.step) {}

  Watch watch() const noexcept override {
    return is_time() ? Watch{Duration(threshold_.amount + 1)} : Watch{};
  }

  pipeline::Signal on_dequeue(const pipeline::Dequeue& frame) noexcept override {
    return is_time() && frame.sojourn > Duration(threshold_.amount) ? pipeline::Signal::mark
                                                                    : pipeline::Signal::none;
  }

  bool is_quiet(Time /*now*/) const noexcept override { return is_time(); }

  pipeline::EnqueueResult on_enqueue(const pipeline::EnqueueBatch& batch) noexcept override {
    const bool in_packets = threshold_.unit == QueueSize::Unit::packets;
    std::uint64_t queued = in_packets ? batch.queued.frames : batch.queued.bytes;
    for (std::size_t i = 0; i < batch.frames.size() && !is_time(); ++i) {
      if (queued > threshold_.amount) return {i, pipeline::Signal::mark};
      queued += in_packets ? 1 : batch.frame_cost.charge(batch.frames[i].length);
    }
    return {batch.frames.size()};
  }

 private:
  bool is_time() const noexcept { return threshold_.unit == QueueSize::Unit::nanoseconds; }

  QueueSize threshold_;
};

}  // namespace

const Registered<DisciplineKind> step_marking(80, {.name = "step",
                                                   .parameters = "threshold",
                                                   .sample = "step 5 packets",
                                                   .read = read_step,
                                                   .write =
                                                       [](const Aqm& aqm) { return ' ' + to_text(aqm.step); },
                                                   .make = pipeline::make_discipline<StepMarker>,
                                                   .acts_on_enqueue = true});

}  // namespace linksmith::effects
