#include "link/effects/corrupt.h"

#include <fmt/format.h>

#include <bit>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "link/effects/bernoulli.h"
#include "link/effects/descriptor.h"
#include "link/packet/edits.h"
#include "link/pipeline/pattern_run.h"
#include "link/pipeline/stage.h"

namespace linksmith::effects {
namespace {

double read_bit_error_rate(std::string_view text) {
  const double rate = text.ends_with('%') ? parse_probability(text).fraction : parse_number(text);
  require_range(rate <= 0.1, text, "a bit error rate runs from 0 to 0.1");
  return rate;
}

Corruption read_corruption(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"share", "correlation", "ber"}, {"payload"});
  if (lowered(text).find("e-") != std::string::npos && !parameters.has("ber") &&
      text.find('%') == std::string::npos)
    throw InputError(
        fmt::format("'{0}' could be of packets or of bits; write a share such as 0.1%, or 'ber {0}'", text));
  if (!parameters.has("ber")) return {odds_in(parameters), 0, parameters.has("payload")};
  parameters.allow_only({"ber", "payload"}, "a bit error rate");
  return {{}, *parameters.read("ber", read_bit_error_rate), parameters.has("payload")};
}

std::string write_corruption(const Corruption& corruption) {
  return (corruption.bit_error_rate > 0 ? fmt::format("ber {}", corruption.bit_error_rate)
                                        : to_text(corruption.odds)) +
         (corruption.payload ? " payload" : "");
}

// Returns how many bits come before the next error; at least `most` if there is no error within `most` bits.
// It inverts the geometric distribution by binary search, which needs only sums and products. Unlike a
// logarithm, those give the same result on every machine.
std::uint64_t bits_to_next_error(double rate, std::uint64_t draw, std::uint64_t most) {
  const double share = static_cast<double>(draw >> 11U) * 0x1p-53;
  if (share >= rate * static_cast<double>(most)) return most;
  // The chance of an error within 2^n bits.
  std::array<double, 32> within{rate};
  const auto levels = static_cast<std::size_t>(std::bit_width(most));
  for (std::size_t n = 1; n < levels; ++n) within[n] = within[n - 1] * (2 - within[n - 1]);
  std::uint64_t bits = 0;
  double passed = 0;
  for (std::size_t n = levels; n-- > 0;) {
    const double further = passed + within[n] * (1 - passed);
    if (further > share) continue;
    passed = further;
    bits += std::uint64_t{1} << n;
  }
  return bits;
}

// The random stream for the gaps between one packet's bit errors.
DrawStream gaps_of(DrawStream bits, std::uint64_t position) { return {bits.at(position), {}}; }

// For a bit error rate: selects the packets that would have an error if they were as long as the longest so
// far.
struct BitErrors {
  DrawStream bits;
  double share = 0;

  bool on() const noexcept { return share > 0; }
  bool hits(std::uint64_t position) const noexcept {
    return static_cast<double>(gaps_of(bits, position).at(1) >> 11U) * 0x1p-53 < share;
  }
};

class CorruptStage final : public pipeline::Stage {
 public:
  void restart(DrawStream draws) noexcept override {
    bits_ = draws.named("bit");
    bernoulli_ = pipeline::LookAhead(BernoulliProcess(draws.named("corrupt")));
    errors_ = pipeline::LookAhead(BitErrors{bits_});
  }

  bool tune(const Conditions& keys, std::uint64_t position) noexcept override {
    bernoulli_.at(position).use(keys.corrupt.odds);
    rate_ = keys.corrupt.bit_error_rate;
    errors_.at(position).share = 0;
    longest_ = 0;
    return keys.corrupt.on();
  }

  std::uint64_t next_hit(std::uint64_t position, const pipeline::Levels& levels) noexcept override {
    if (std::exchange(longest_, levels.longest_frame) != levels.longest_frame)
      errors_.at(position).share = rate_ * static_cast<double>(8 * std::uint64_t{longest_});
    return std::min(bernoulli_.next_hit(position), errors_.next_hit(position));
  }

  bool apply(pipeline::Packet& packet) noexcept override {
    const bool drawn = rate_ > 0 || bernoulli_.hits(packet.position);
    if (!drawn && last_hit(packet, Effect::bit_error) == nullptr) return true;
    // The payload goes first, so that updating its checksum cannot undo or hide damage to a header.
    const bool in_payload = damage(packet, true, drawn);
    if (damage(packet, false, drawn) || in_payload) ++packet.reporter.accounts.corrupted;
    return true;
  }

 private:
  // Returns whether a bit was flipped.
  bool damage(pipeline::Packet& packet, bool payload, bool drawn) const noexcept {
    const auto bit_count = [&]() -> std::uint64_t {
      return 8 * (!payload                    ? packet.frame.length
                  : packet.headers.datagram() ? packet.headers.datagram()->payload_size
                                              : 0);
    };
    bool flipped = false;
    const auto flip = [&](std::uint64_t bit, std::uint16_t pattern) {
      if (pattern == 0) packet.decided(Effect::bit_error, bit, payload);
      packet.reporter.log({.value = bit + (payload ? 8 * packet.headers.datagram()->payload : 0),
                           .pattern = pattern,
                           .type = EventType::corrupt},
                          packet.frame_info());
      payload ? flip_payload_bit(packet.frame.bytes(), *packet.headers.datagram(), bit)
              : flip_bit(packet.frame.bytes(), bit);
      flipped = true;
    };
    for (pipeline::PatternRun* const hit : packet.hits) {
      if (hit->effect() != Effect::bit_error || hit->use().payload != payload) continue;
      for (PatternCursor cursor = hit->current()->cursor; cursor.hit() == hit->current()->position;
           cursor.advance())
        cursor.value() < bit_count() ? flip(cursor.value(), hit->id) : hit->miss_bit();
    }
    const std::uint64_t count = drawn && packet.keys.corrupt.payload == payload ? bit_count() : 0;
    if (count != 0 && rate_ == 0) flip(bits_.below(count, packet.position), 0);
    if (count == 0 || rate_ == 0) return flipped;
    const DrawStream gaps = gaps_of(bits_, packet.position);
    for (std::uint64_t bit = 0, draw = 1;
         (bit += bits_to_next_error(rate_, gaps.at(draw), count - bit)) < count; ++draw)
      flip(bit++, 0);
    return flipped;
  }

  DrawStream bits_;
  double rate_ = 0;
  std::uint32_t longest_ = 0;
  pipeline::LookAhead<BernoulliProcess> bernoulli_{BernoulliProcess()};
  pipeline::LookAhead<BitErrors> errors_{BitErrors{}};
};

}  // namespace

const Key corrupt_key(
    190, {.name = "corrupt",
          .value_name = "SHARE",
          .help = R"(flip a bit in this share of packets; or such as "ber 1e-6 payload")",
          .schema = {"parts", "The share of packets with a flipped bit, or a bit error rate.",
                     R"({"examples": ["0.1%", "ber 1e-6 payload"]})"},
          .value = member<&Conditions::corrupt, read_corruption, write_corruption>,
          .has_parts = true,
          .samples = "10%|ber 1e-4|20% payload|ber 1e-3 payload",
          .requirements = [](const Conditions& keys) { return Requirements{.draws = keys.corrupt.on()}; },
          .remove_randomness = reset<&Conditions::corrupt>,
          .step = Step::damage,
          .make_stage = make<pipeline::Stage, CorruptStage>});

}  // namespace linksmith::effects
