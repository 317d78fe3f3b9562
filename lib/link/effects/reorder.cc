#include "link/effects/reorder.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "link/effects/bernoulli.h"
#include "link/effects/descriptor.h"
#include "link/pipeline/pattern_run.h"
#include "link/pipeline/stage.h"

namespace linksmith::effects {
namespace {

Reordering read_reordering(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"share", "correlation", "distance", "gap"}, {"early"});
  if (parameters.has("early") && parameters.has("distance"))
    throw InputError("a packet goes either early or a distance late, not both");
  const auto distance = [](std::string_view given) {
    return parse_value(Effect::reorder, Driven::data, given);
  };
  return {odds_in(parameters),
          static_cast<std::uint16_t>(
              parameters.read("distance", distance).value_or(parameters.has("early") ? skips_delay : 1)),
          parameters.read("gap", parse_positive_count).value_or(1)};
}

std::string write_reordering(const Reordering& reordering) {
  return to_text(reordering.odds) +
         (reordering.distance == skips_delay ? " early" : fmt::format(" distance {}", reordering.distance)) +
         (reordering.gap == 1 ? "" : fmt::format(" gap {}", reordering.gap));
}

// A Bernoulli process whose hits count only if they are at least `gap` positions apart.
struct GappedBernoulli {
  BernoulliProcess bernoulli;
  std::uint64_t gap = 1;
  std::uint64_t last_hit = 0;

  bool on() const noexcept { return bernoulli.on(); }
  bool hits(std::uint64_t position) noexcept {
    if (!bernoulli.hits(position) || position - last_hit < gap) return false;
    last_hit = position;
    return true;
  }
};

class ReorderStage final : public pipeline::Stage {
 public:
  void restart(DrawStream draws) noexcept override {
    bernoulli_ = pipeline::LookAhead(GappedBernoulli{BernoulliProcess(draws.named("reorder"))});
  }

  bool tune(const Conditions& keys, std::uint64_t position) noexcept override {
    GappedBernoulli& present = bernoulli_.at(position);
    present.bernoulli.use(keys.reorder.odds);
    present.gap = keys.reorder.gap;
    return present.on();
  }

  std::uint64_t next_hit(std::uint64_t position, const pipeline::Levels& /*levels*/) noexcept override {
    return bernoulli_.next_hit(position);
  }

  bool apply(pipeline::Packet& packet) noexcept override {
    const pipeline::PatternRun* const hit = last_hit(packet, Effect::reorder);
    if (hit == nullptr && !bernoulli_.hits(packet.position)) return true;
    const std::uint64_t distance =
        hit != nullptr ? hit->current()->cursor.value() : packet.keys.reorder.distance;
    packet.meta.early = distance == skips_delay;
    packet.meta.followers = static_cast<std::uint16_t>(distance);
    hit != nullptr ? void(packet.meta.reorder_pattern = hit->id) : packet.decided(Effect::reorder, distance);
    return true;
  }

 private:
  pipeline::LookAhead<GappedBernoulli> bernoulli_{GappedBernoulli{BernoulliProcess()}};
};

Requirements reordering_requirements(const Conditions& keys) {
  const bool on = keys.reorder.odds.share.fraction > 0;
  const bool is_early = keys.reorder.distance == skips_delay;
  return {.draws = on, .keeps_meta = on, .holds_back = on && !is_early, .reorders = on && is_early};
}

}  // namespace

const Key reorder_key(200, {.name = "reorder",
                            .value_name = "SHARE",
                            .help = R"(send this share after the next packet; or such as "1% distance 3")",
                            .schema = {"parts", "The share of packets that are sent after later ones.",
                                       R"({"examples": ["1% distance 3"]})"},
                            .value = member<&Conditions::reorder, read_reordering, write_reordering>,
                            .has_parts = true,
                            .samples = "10%|30% distance 3|20% early gap 3",
                            .requirements = reordering_requirements,
                            .remove_randomness = reset<&Conditions::reorder>,
                            .step = Step::reorder,
                            .make_stage = make<pipeline::Stage, ReorderStage>});

const Key reorder_timeout_key(210, {"reorder_timeout",
                                    "TIME",
                                    "the longest that a packet waits for its followers (default: 100ms)",
                                    {"quantity", "The longest that a packet waits for its followers.",
                                     R"({"examples": ["100ms"]})"},
                                    member<&Conditions::reorder_timeout, parse_delay>,
                                    false,
                                    "300us"});

}  // namespace linksmith::effects
