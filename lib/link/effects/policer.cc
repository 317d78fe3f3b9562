// A token-bucket policer: drops the frames that exceed the rate, without queueing.
#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "link/effects/descriptor.h"
#include "link/pipeline/rate_limiter.h"
#include "link/pipeline/stage.h"

namespace linksmith::effects {
namespace {

struct Policing {
  BitRate rate{};
  std::uint64_t burst = 0;
};

Policing read_policing(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"rate", "burst"});
  if (!parameters.has("rate"))
    throw InputError("the rate is missing; write a policer such as '10Mbit burst 15kB'");
  const BitRate rate = *parameters.read("rate", parse_link_rate);
  const auto burst = [](std::string_view given) {
    return read_size(given, 1, gibibyte, "it runs from 1B to 1GiB");
  };
  constexpr std::uint64_t two_frames = 3028;
  return {rate, parameters.read("burst", burst)
                    .value_or(std::max(bytes_in(rate, std::chrono::milliseconds(10)), two_frames))};
}

std::string write_policing(Policing policing) {
  return policing.rate.limited() ? fmt::format("{} burst {}B", to_text(policing.rate), policing.burst)
                                 : "none";
}

class Policer final : public pipeline::Meter {
 public:
  // The bucket keeps its tokens.
  bool tune(const Conditions& keys, Time now) noexcept override {
    refill(now);
    const auto policing = keys.own.get<Policing>();
    const std::uint64_t size = policing.burst * pipeline::byte_cost;
    missing_ =
        rate_ == 0 || !policing.rate.limited() ? 0 : missing_ + size - std::min(missing_ + size, size_);
    size_ = size;
    rate_ = policing.rate.bits_per_second;
    return rate_ != 0;
  }

  // A frame larger than the bucket needs a full bucket, and leaves a token debt.
  std::size_t pass(std::span<const pipeline::Arrival> frames, const FrameCost& frame_cost,
                   Time now) noexcept override {
    refill(now);
    std::uint64_t missing = missing_;
    std::size_t count = 0;
    for (; count < frames.size(); ++count) {
      const std::uint64_t cost = frame_cost.charge(frames[count].length) * pipeline::byte_cost;
      if (missing + cost > size_ && missing != 0) break;
      missing += cost;
    }
    missing_ = missing;
    return count;
  }

  Drop reason() const noexcept override { return reason_; }
  Duration burst_time() const noexcept override {
    return Duration(size_ / std::max<std::uint64_t>(rate_, 1));
  }

 private:
  void refill(Time now) noexcept {
    const Uint128 gained =
        Uint128{rate_} * static_cast<std::uint64_t>((now - std::exchange(filled_at_, now)).count());
    missing_ -= static_cast<std::uint64_t>(std::min<Uint128>(missing_, gained));
  }

  Drop reason_ = drop_named("policer");
  std::uint64_t rate_ = 0;
  // Tokens are in the unit of byte_cost.
  std::uint64_t size_ = 0;
  std::uint64_t missing_ = 0;
  Time filled_at_{};
};

}  // namespace

const Key policer_key(80, {.name = "policer",
                           .value_name = "RATE",
                           .help = R"(drop what exceeds a rate, such as "10Mbit burst 15kB")",
                           .schema = {"parts", "Drops what exceeds a rate.",
                                      R"({"examples": ["10Mbit burst 15kB"]})"},
                           .value = own<Policing, read_policing, write_policing>,
                           .has_parts = true,
                           .samples = "90Mbit burst 9kB",
                           .make_meter = make<pipeline::Meter, Policer>,
                           .drop_reason = "policer"});

}  // namespace linksmith::effects
