#include "link/effects/jitter.h"

#include "core/decimal_value.h"
#include "link/effects/descriptor.h"

namespace linksmith::effects {

bool Jitter::tune(const Conditions& keys, std::uint64_t /*position*/) noexcept {
  jitter_ = keys.jitter;
  distribution_ = keys.distribution.get();
  correlation_ = Chance(keys.jitter_correlation);
  flags_ = keys.jitter_drifts() ? pipeline::timing::drifts : 0;
  return reach() > pipeline::timing::longest_jitter;
}

// A jitter that a pattern gives, or that is too long for a record, goes in the packet's PacketMeta.
std::uint64_t Jitter::next_hit(std::uint64_t position, const pipeline::Levels& levels) noexcept {
  return levels.jitter.is_set() || reach() > pipeline::timing::longest_jitter ? position + 1 : no_position;
}

template <class Take>
[[gnu::always_inline]] inline void Jitter::draw(std::uint64_t position, std::size_t count,
                                                Take take) noexcept {
  CorrelatedDraws draws = draws_;
  const Duration jitter = jitter_;
  const auto each = [&](Chance correlation, auto offset_of) {
    for (std::size_t i = 0; i < count; ++i) take(i, offset_of(draws.at(position + i, correlation)));
  };
  const auto with = [&](auto offset_of) {
    correlation_.possible() ? each(correlation_, offset_of) : each({}, offset_of);
  };
  if (distribution_ != nullptr) {
    with([jitter, table = std::span(distribution_->table)](std::uint64_t draw) {
      return Distribution::offset(table, draw, jitter);
    });
  } else {
    with([jitter, choices = 2 * static_cast<std::uint64_t>(jitter.count()) + 1](std::uint64_t draw) {
      return Duration(static_cast<std::int64_t>((Uint128{draw >> 32U << 32U} * choices) >> 64U)) - jitter;
    });
  }
  draws_ = draws;
}

[[gnu::flatten]] void Jitter::draw(std::span<pipeline::Arrival> frames, std::uint64_t position) noexcept {
  draw(position, frames.size(), [frames, flags = flags_](std::size_t i, Duration offset) {
    frames[i].timing = static_cast<std::int32_t>(offset.count()) << pipeline::timing::jitter_shift | flags;
  });
}

void Jitter::draw(pipeline::Packet& packet) noexcept {
  if (reach() <= pipeline::timing::longest_jitter) return draw({&packet.frame, 1}, packet.position);
  packet.frame.timing = flags_;
  draw(packet.position, 1, [&](std::size_t, Duration offset) { packet.meta.jitter = offset; });
}

bool Jitter::apply(pipeline::Packet& packet) noexcept {
  const pipeline::Level& level = packet.levels.jitter;
  if (!level.is_set()) return true;
  packet.frame.timing = 0;
  packet.meta.jitter = jitter_offset(level.value);
  packet.reporter.log({.value = level.value, .pattern = level.pattern, .type = EventType::jitter},
                      packet.frame_info());
  return true;
}

const Key jitter_key(100, {.name = "jitter",
                           .value_name = "TIME",
                           .help = "the delay varies by this much",
                           .schema = {"quantity", "How far the delay varies either way.",
                                      R"({"examples": ["2ms"]})"},
                           .value = member<&Conditions::jitter, parse_delay>,
                           .samples = "1ms|30us",
                           .requirements =
                               [](const Conditions& keys) {
                                 return Requirements{
                                     .draws = keys.jitter > Duration::zero(),
                                     .keeps_meta = 4 * keys.jitter > pipeline::timing::longest_jitter};
                               },
                           .remove_randomness = reset<&Conditions::jitter>,
                           .step = Step::delay,
                           .make_stage = make<pipeline::Stage, Jitter>});

const Key distribution_key(
    110, {.name = "distribution",
          .value_name = "NAME",
          .help = "of the jitter: uniform (the default), normal, pareto, paretonormal or a .dist file",
          .schema = {"text", "Of the jitter: a name, or a .dist file.",
                     R"({"examples": ["uniform", "normal", "pareto", "paretonormal"]})"},
          .value = {[](Conditions& c, std::string_view text, Files& files) {
                      c.distribution = files.distribution(text);
                    },
                    [](const Conditions& c) { return to_text(c.distribution.get()); },
                    copy_members<&Conditions::distribution>},
          .samples = "normal|pareto",
          .remove_randomness = reset<&Conditions::distribution>});

const Key jitter_correlation_key(120, {.name = "jitter_correlation",
                                       .value_name = "SHARE",
                                       .help = "of successive packets' jitter",
                                       .schema = {"quantity", "Of successive packets' jitter.",
                                                  R"({"examples": ["25%"]})"},
                                       .value = member<&Conditions::jitter_correlation, parse_probability>,
                                       .samples = "25%",
                                       .remove_randomness = reset<&Conditions::jitter_correlation>});

const Key jitter_reorders_key(130, {.name = "jitter_reorders",
                                    .value_name = "",
                                    .help = "let jitter change the order of packets",
                                    .schema = {"switch", "Lets jitter change the order of packets.",
                                               R"({"examples": [true]})"},
                                    .value = member<&Conditions::jitter_reorders, parse_switch, write_switch>,
                                    .samples = "true",
                                    .requirements = [](const Conditions& keys) {
                                      return Requirements{.reorders = keys.jitter_reorders};
                                    }});

const Key jitter_waits_key(
    140,
    {"jitter_waits",
     "",
     "draw each packet's jitter anew, and wait behind the one ahead, as netem with a rate",
     {"switch",
      "Draws each packet's jitter anew, and makes it wait behind the packet ahead, as netem with a rate.",
      R"({"examples": [true]})"},
     member<&Conditions::jitter_waits, parse_switch, write_switch>,
     false,
     "true"});

}  // namespace linksmith::effects
