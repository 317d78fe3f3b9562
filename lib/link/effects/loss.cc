// Drops or ECN-marks packets: by a loss model, at a rate that a pattern sets, or at a pattern's positions.
#include "link/effects/bernoulli.h"
#include "link/effects/descriptor.h"
#include "link/packet/edits.h"
#include "link/pipeline/pattern_run.h"
#include "link/pipeline/stage.h"

namespace linksmith::effects {
namespace {

class LossStage final : public pipeline::Stage {
 public:
  void restart(DrawStream draws) noexcept override {
    draws_ = draws.named("loss");
    by_model_ = pipeline::LookAhead(LossProcess(draws_));
    by_rate_ = pipeline::LookAhead(BernoulliProcess(draws_));
    model_ = {};
    parts_ = own_value;
  }

  bool tune(const Conditions& keys, std::uint64_t position) noexcept override {
    if (std::exchange(model_, keys.loss) != keys.loss) by_model_.at(position).use(model_);
    return model_ != LossModel{};
  }

  std::uint64_t next_hit(std::uint64_t position, const pipeline::Levels& levels) noexcept override {
    if (!levels.loss_rate.is_set()) return by_model_.next_hit(position);
    if (std::exchange(parts_, levels.loss_rate.value) != levels.loss_rate.value)
      by_rate_.at(position).use({share_of(parts_)});
    return by_rate_.next_hit(position);
  }

  // The loss decision is recorded even for a packet that the link refuses.
  void refuse(pipeline::Packet& packet) noexcept override { draw(packet); }

  bool apply(pipeline::Packet& packet) noexcept override {
    const bool drawn = draw(packet);
    if (!drawn && packet.hits.empty()) return true;
    const bool can_mark = is_ecn_capable(packet.frame.bytes());
    std::uint16_t lost_by = 0;
    std::uint16_t marked_by = 0;
    for (const pipeline::PatternRun* const hit : packet.hits) {
      if (hit->effect() == Effect::loss)
        (can_mark && hit->use().ecn.value_or(packet.keys.ecn) ? marked_by : lost_by) = hit->id;
    }
    const bool is_lost = lost_by != 0 || (drawn && !(can_mark && packet.keys.ecn));
    const std::uint16_t by = is_lost ? lost_by : marked_by;
    const Drop reason = by != 0 ? Drop::pattern : Drop::loss;
    const std::uint16_t named = by != 0 ? by : packet.levels.loss_rate.pattern;
    if (is_lost) packet.reporter.drop(reason, packet.frame_info(), named);
    if (!is_lost && (drawn || marked_by != 0)) packet.reporter.mark(reason, packet.frame_info(), named);
    return !is_lost;
  }

 private:
  static Probability share_of(std::uint64_t parts) noexcept {
    return {static_cast<double>(parts) / certain_loss};
  }

  bool draw(pipeline::Packet& packet) noexcept {
    const pipeline::Level& rate = packet.levels.loss_rate;
    const bool lost = !packet.carry.loss_spent &&
                      (rate.is_set() ? Chance(share_of(rate.value)).happens(draws_.at(packet.position))
                                     : by_model_.hits(packet.position));
    if (lost) packet.decided(Effect::loss, 0, packet.keys.ecn);
    return lost;
  }

  DrawStream draws_;
  LossModel model_;
  pipeline::LookAhead<LossProcess> by_model_{LossProcess({})};
  std::uint64_t parts_ = own_value;
  pipeline::LookAhead<BernoulliProcess> by_rate_{BernoulliProcess()};
};

}  // namespace

const Key loss_key(
    160, {.name = "loss",
          .value_name = "MODEL",
          .help = R"(such as 0.1%, "1% burst 4", "p 1% r 25%" or "p13 1% p31 25%")",
          .schema = {"parts", "A share of the packets, or a model of bursts.",
                     R"({"examples": ["0.1%", "1% burst 4", {"p": "1%", "r": "25%"}]})"},
          .value = markable<&Conditions::loss, &Conditions::loss_is_end_to_end, parse_loss_model>,
          .has_parts = true,
          .samples = "5%|5% burst 3|p13 3% p31 40% p32 10% p14 1%|5% correlation 50%",
          .requirements = [](const Conditions& keys) { return Requirements{.draws = keys.loss.mean() > 0}; },
          .remove_randomness = reset<&Conditions::loss>,
          .step = Step::lose,
          .make_stage = make<pipeline::Stage, LossStage>});

}  // namespace linksmith::effects
