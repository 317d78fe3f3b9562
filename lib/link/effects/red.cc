// Random early detection (Floyd and Jacobson, 1993), and its gentle variant.
#include <fmt/format.h>

#include "core/units.h"
#include "link/effects/aqm.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {
namespace {

constexpr std::string_view red_parameters = "min max probability weight";

void read_red(const ParameterList& parameters, Aqm& aqm) {
  const std::optional<QueueSize> min = parameters.read("min", read_queue);
  aqm.min = min.value_or(aqm.min);
  aqm.max = parameters.read("max", read_queue).value_or(QueueSize{aqm.min.unit, 3 * aqm.min.amount});
  if (!min) aqm.min = {aqm.max.unit, aqm.max.amount / 3};
  if (aqm.min.unit != aqm.max.unit || aqm.min.unit > QueueSize::Unit::bytes)
    throw InputError("RED's min and max are both in packets, or both in bytes");
  if (aqm.min.amount >= aqm.max.amount) throw InputError("RED's min must be below its max");
  aqm.probability = parameters.read("probability", parse_probability).value_or(aqm.probability);
  aqm.weight = parameters.read("weight", parse_number).value_or(aqm.weight);
  if (aqm.weight <= 0 || aqm.weight > 1) throw InputError("RED's weight is above 0, and at most 1");
}

std::string write_red(const Aqm& aqm) {
  const char* const unit = aqm.min.unit == QueueSize::Unit::bytes ? "B" : "";
  return fmt::format(" min {}{} max {}{} probability {} weight {}", aqm.min.amount, unit, aqm.max.amount,
                     unit, to_text(aqm.probability), aqm.weight);
}

class Red final : public pipeline::QueueDiscipline {
 public:
  explicit Red(const Aqm& aqm) noexcept : aqm_(aqm), is_gentle_(aqm.is("gentle-red")) {}

  bool is_quiet(Time /*now*/) const noexcept override { return false; }

  pipeline::EnqueueResult on_enqueue(const pipeline::EnqueueBatch& batch) noexcept override {
    double average = average_;
    // The average decays once for each frame that the link could have sent while it was idle.
    const Duration idle = std::min<Duration>(batch.idle, std::chrono::hours(24));
    double keep = 1 - aqm_.weight;
    for (std::uint64_t frames =
             idle == Duration::zero()
                 ? 0
                 : bytes_in(batch.rate, idle) / batch.frame_cost.charge(batch.frames[0].length);
         frames != 0; frames /= 2, keep *= keep) {
      if (frames % 2 != 0) average *= keep;
    }
    const bool in_packets = aqm_.min.unit == QueueSize::Unit::packets;
    const double weight = aqm_.weight;
    const auto min = static_cast<double>(aqm_.min.amount);
    auto queued = static_cast<std::int64_t>(in_packets ? batch.queued.frames : batch.queued.bytes);
    pipeline::EnqueueResult result{0};
    for (; result.passed < batch.frames.size(); ++result.passed) {
      average += weight * (static_cast<double>(queued) - average);
      queued += in_packets ? 1 : batch.frame_cost.charge(batch.frames[result.passed].length);
      if (average < min) {
        count_ = -1;
      } else if (result.signal = signal_for(average, batch.draws.at(batch.position + result.passed));
                 result.signal != pipeline::Signal::none) {
        count_ = 0;
        break;
      }
    }
    average_ = average;
    return result;
  }

 private:
  pipeline::Signal signal_for(double average, std::uint64_t draw) noexcept {
    const auto min = static_cast<double>(aqm_.min.amount);
    const auto max = static_cast<double>(aqm_.max.amount);
    if (average >= (is_gentle_ ? 2 * max : max)) return pipeline::Signal::drop;
    const double top = aqm_.probability.fraction;
    const double chance =
        average < max ? top * (average - min) / (max - min) : top + (1 - top) * (average - max) / max;
    // Raising the probability with each accepted packet makes the gaps uniform instead of geometric.
    const double rest = 1 - static_cast<double>(++count_) * chance;
    return rest > chance && !Chance({chance / rest}).happens(draw) ? pipeline::Signal::none
                                                                   : pipeline::Signal::congestion;
  }

  const Aqm& aqm_;
  bool is_gentle_;
  double average_ = 0;
  std::int64_t count_ = -1;  // packets since the last signal
};

}  // namespace

const Registered<DisciplineKind> red(10, {"red", red_parameters, "", "red weight 0.1", read_red, write_red,
                                          pipeline::make_discipline<Red>, true, true});
const Registered<DisciplineKind> gentle_red(20, {"gentle-red", red_parameters, "red gred gentle",
                                                 "gentle-red min 2 weight 0.2", read_red, write_red,
                                                 pipeline::make_discipline<Red>, true, true});

}  // namespace linksmith::effects
