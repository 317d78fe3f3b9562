#include "link/effects/codel.h"

#include <fmt/format.h>

#include "core/units.h"

namespace linksmith::effects {
namespace {

class Codel final : public pipeline::QueueDiscipline {
 public:
  explicit Codel(const Aqm& aqm) noexcept : aqm_(aqm) {}

  Watch watch() const noexcept override {
    return {state_.is_inactive() ? std::min(aqm_.target, aqm_.ce_threshold) : Duration::zero()};
  }

  pipeline::Signal on_dequeue(const pipeline::Dequeue& frame) noexcept override {
    if (frame.is_probe) return pipeline::Signal::none;
    return state_.decide(aqm_, frame.time, frame.sojourn, frame.backlogged, [&] { return frame.can_mark; });
  }

 private:
  const Aqm& aqm_;
  CodelState state_;
};

}  // namespace

void read_codel_parameters(const ParameterList& parameters, Aqm& aqm) {
  aqm.target = parameters.read("target", read_positive_time).value_or(std::chrono::milliseconds(5));
  aqm.interval = parameters.read("interval", read_positive_time).value_or(std::chrono::milliseconds(100));
  aqm.ce_threshold = parameters.read("ce_threshold", parse_delay).value_or(aqm.ce_threshold);
  aqm.limit = parameters.read("limit", read_packet_limit);
  aqm.ecn = one_of_two(parameters, "ecn", "noecn");
}

std::string write_codel_parameters(const Aqm& aqm) {
  return fmt::format("{} target {} interval {}{}{}", aqm.limit ? fmt::format(" limit {}", *aqm.limit) : "",
                     to_text(aqm.target), to_text(aqm.interval),
                     aqm.ce_threshold == Duration::max() ? "" : " ce_threshold " + to_text(aqm.ce_threshold),
                     !aqm.ecn   ? ""
                     : *aqm.ecn ? " ecn"
                                : " noecn");
}

const Registered<DisciplineKind> codel(30, {.name = "codel",
                                            .parameters = "target interval ce_threshold limit",
                                            .switches = "ecn noecn",
                                            .sample = "codel target 200us interval 2ms",
                                            .read = read_codel_parameters,
                                            .write = write_codel_parameters,
                                            .make = pipeline::make_discipline<Codel>,
                                            .drops_queued = true});

}  // namespace linksmith::effects
