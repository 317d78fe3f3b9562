// Sends packets twice. The copy is made before any corruption, and has the same delay as its original.
#include "core/decimal_value.h"
#include "link/effects/bernoulli.h"
#include "link/effects/descriptor.h"
#include "link/pipeline/pattern_run.h"
#include "link/pipeline/stage.h"

namespace linksmith::effects {
namespace {

Odds read_odds(std::string_view text) {
  return is_none(text) ? Odds{} : odds_in(ParameterList(text, {"share", "correlation"}));
}

class DuplicateStage final : public pipeline::Stage {
 public:
  void restart(DrawStream draws) noexcept override {
    bernoulli_ = pipeline::LookAhead(BernoulliProcess(draws.named("duplicate")));
  }

  bool tune(const Conditions& keys, std::uint64_t position) noexcept override {
    bernoulli_.at(position).use(keys.duplicate);
    return keys.duplicate.share.fraction > 0;
  }

  std::uint64_t next_hit(std::uint64_t position, const pipeline::Levels& /*levels*/) noexcept override {
    return bernoulli_.next_hit(position);
  }

  bool apply(pipeline::Packet& packet) noexcept override {
    const pipeline::PatternRun* const hit = last_hit(packet, Effect::duplicate);
    const bool drawn = bernoulli_.hits(packet.position);
    if (drawn) packet.decided(Effect::duplicate);
    if (!drawn && hit == nullptr) return true;
    pipeline::Reporter& reporter = packet.reporter;
    reporter.log({.pattern = hit != nullptr ? hit->id : std::uint16_t{0}, .type = EventType::duplicate},
                 packet.frame_info());
    ++reporter.accounts.duplicated;
    ++reporter.by_rule[packet.frame.rule()].duplicated;
    packet.has_copy = packet.frame_access.clone(packet.frame, packet.copy);
    if (!packet.has_copy) reporter.drop(Drop::memory, packet.frame_info());
    return true;
  }

 private:
  pipeline::LookAhead<BernoulliProcess> bernoulli_{BernoulliProcess()};
};

}  // namespace

const Key duplicate_key(180, {.name = "duplicate",
                              .value_name = "SHARE",
                              .help = "send this share of packets twice",
                              .schema = {"parts", "The share of packets that are sent twice.",
                                         R"({"examples": ["1%"]})"},
                              .value = member<&Conditions::duplicate, read_odds>,
                              .has_parts = true,
                              .samples = "10%|5% correlation 40%",
                              .requirements =
                                  [](const Conditions& keys) {
                                    const bool on = keys.duplicate.share.fraction > 0;
                                    return Requirements{.draws = on, .keeps_meta = on};
                                  },
                              .remove_randomness = reset<&Conditions::duplicate>,
                              .step = Step::duplicate,
                              .make_stage = make<pipeline::Stage, DuplicateStage>});

}  // namespace linksmith::effects
