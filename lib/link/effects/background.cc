#include "link/effects/background.h"

#include <fmt/format.h>

#include <cmath>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "link/effects/descriptor.h"

namespace linksmith::effects {
namespace {

constexpr auto pacing_names = std::to_array<std::string_view>({"constant", "poisson", "on-off"});

std::uint32_t read_frame_size(std::string_view text) {
  if (lowered(trimmed(text)) == "imix") return 0;
  return static_cast<std::uint32_t>(read_size(text, 60, 16000, "it is imix, or runs from 60 to 16000 bytes"));
}

Background read_background(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"rate", "size", "pacing", "on_time", "off_time"});
  if (!parameters.has("rate"))
    throw InputError("the rate is missing; write a load such as '30Mbit size imix pacing poisson'");
  Background load{*parameters.read("rate", parse_link_rate),
                  parameters.read("size", read_frame_size).value_or(0)};
  const bool has_periods = parameters.has("on_time") || parameters.has("off_time");
  const auto read_pacing = [](std::string_view word) {
    return choose<Background::Pacing>(word, pacing_names);
  };
  load.pacing = parameters.read("pacing", read_pacing)
                    .value_or(has_periods ? Background::Pacing::on_off : Background::Pacing::constant);
  if (load.pacing != Background::Pacing::on_off) {
    parameters.allow_only({"rate", "size", "pacing"}, "this pacing");
  } else {
    load.on_time = parameters.read("on_time", read_positive_time).value_or(std::chrono::milliseconds(100));
    load.off_time = parameters.read("off_time", read_positive_time).value_or(load.on_time);
    if (load.off_time > 1000 * load.on_time) throw InputError("off_time is at most 1000 times on_time");
  }
  return load.on() ? load : Background{};
}

std::string write_background(const Background& load) {
  if (!load.on()) return "none";
  return fmt::format(
      "{} size {} pacing {}{}", to_text(load.rate), load.size == 0 ? "imix" : std::to_string(load.size),
      name_of(load.pacing, pacing_names),
      load.pacing != Background::Pacing::on_off
          ? ""
          : fmt::format(" on_time {} off_time {}", to_text(load.on_time), to_text(load.off_time)));
}

double nanoseconds_in(Duration time) { return static_cast<double>(time.count()); }

// Exponentially distributed, with a mean of 1.
double exponential(std::uint64_t draw) { return -std::log(static_cast<double>((draw >> 11U) + 1) * 0x1p-53); }

}  // namespace

BackgroundSource::BackgroundSource(const Background& load, DrawStream draws, Time now) noexcept
    : load_(load),
      gaps_(draws.named("gaps")),
      sizes_(draws.named("sizes")),
      periods_(draws.named("periods")),
      arrival_(now),
      on_left_(nanoseconds_in(load.on_time) * exponential(periods_.at(0))) {}

// Simple IMIX: 7, 4 and 1 of every 12 frames have 64, 570 and 1518 bytes with their FCS.
std::uint32_t BackgroundSource::length() const noexcept {
  if (load_.size != 0) return load_.size;
  const std::uint64_t twelfth = sizes_.below(12, number_);
  return twelfth < 7 ? 60 : twelfth < 11 ? 566 : 1514;
}

void BackgroundSource::advance(std::uint32_t charged) noexcept {
  double gap = 8e9 * charged / static_cast<double>(load_.rate.bits_per_second);
  if (load_.pacing == Background::Pacing::poisson) gap *= exponential(gaps_.at(number_));
  if (load_.pacing == Background::Pacing::on_off) {
    gap *= nanoseconds_in(load_.on_time) / nanoseconds_in(load_.on_time + load_.off_time);
    for (on_left_ -= gap; on_left_ < 0;
         on_left_ += nanoseconds_in(load_.on_time) * exponential(periods_.at(++period_)))
      gap += nanoseconds_in(load_.off_time) * exponential(periods_.at(++period_));
  }
  gap += fraction_;
  const auto whole = static_cast<std::int64_t>(gap);
  fraction_ = gap - static_cast<double>(whole);
  arrival_ += Duration(whole);
  ++number_;
}

const Key background_key(
    75,
    {.name = "background",
     .value_name = "LOAD",
     .help = R"(other traffic in the queue, such as "30Mbit size imix pacing poisson")",
     .schema = {"parts", "Other traffic, which takes room in the queue and time on the link.",
                R"({"examples": ["30Mbit", {"rate": "30Mbit", "size": "imix", "pacing": "poisson"}]})"},
     .value = member<&Conditions::background, read_background, write_background>,
     .has_parts = true,
     .samples = "20Mbit pacing poisson|30Mbit size 200 on_time 1ms",
     .requirements = [](const Conditions& keys) { return Requirements{.needs_seed = keys.background.on()}; },
     .spreads = false});

}  // namespace linksmith::effects
