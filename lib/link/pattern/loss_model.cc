#include "link/pattern/loss_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/parameter_list.h"
#include "core/units.h"

namespace linksmith::inline pattern {
namespace {

// Allows for the rounding of decimal probabilities.
constexpr double nearly_one = 1 + 1e-12;

Probability required_share(const ParameterList& parameters, std::string_view name, std::string_view model) {
  if (!parameters.has(name))
    throw InputError(fmt::format("{} needs '{}', such as '{} 1%'", model, name, name));
  return *parameters.read(name, parse_probability);
}

LossModel read_four_state(const ParameterList& parameters) {
  parameters.allow_only({"four-state", "p13", "p31", "p32", "p23", "p14"}, "the four-state model");
  LossModel model{.kind = LossModel::Kind::four_state};
  model.p13 = required_share(parameters, "p13", "the four-state model");
  model.p31 = parameters.read("p31", parse_probability).value_or(Probability{1 - model.p13.fraction});
  model.p32 = parameters.read("p32", parse_probability).value_or(model.p32);
  model.p23 = parameters.read("p23", parse_probability).value_or(model.p23);
  model.p14 = parameters.read("p14", parse_probability).value_or(model.p14);
  if (model.p13.fraction + model.p14.fraction > nearly_one)
    throw InputError("p13 and p14 add up to more than 100%");
  if (model.p31.fraction + model.p32.fraction > nearly_one)
    throw InputError("p31 and p32 add up to more than 100%");
  return model;
}

LossModel read_gilbert_elliott(const ParameterList& parameters) {
  parameters.allow_only({"gilbert-elliott", "p", "r", "bad", "good"}, "Gilbert-Elliott by its transitions");
  LossModel model{.kind = LossModel::Kind::gilbert_elliott};
  model.p = required_share(parameters, "p", "Gilbert-Elliott");
  model.r = parameters.read("r", parse_probability).value_or(Probability{1 - model.p.fraction});
  model.bad = parameters.read("bad", parse_probability).value_or(model.bad);
  model.good = parameters.read("good", parse_probability).value_or(model.good);
  return model;
}

LossModel read_bursts(const ParameterList& parameters) {
  parameters.allow_only({"gilbert-elliott", "mean", "burst"}, "a mean burst length");
  LossModel model{required_share(parameters, "mean", "a burst length"), LossModel::Kind::bursts};
  model.burst = *parameters.read("burst", parse_number);
  if (model.burst < 1) throw InputError("a mean burst is at least 1 packet long");
  if (const double most = model.burst / (model.burst + 1); model.share.fraction > most * nearly_one) {
    throw InputError(fmt::format("bursts of {} with a packet between them lose at most {}; lengthen them",
                                 model.burst, rounded_percent(most)));
  }
  return model;
}

double four_state_mean(const LossModel& model) {
  const double p13 = model.p13.fraction;
  const double p31 = model.p31.fraction;
  const double p32 = model.p32.fraction;
  const double p23 = model.p23.fraction;
  const double p14 = model.p14.fraction;
  if (p13 == 0) return p14 / (1 + p14);
  if (p32 > 0 && p23 == 0) return 0;
  // The terms are proportional to the states' stationary probabilities, with state 1 scaled to p31.
  const double good_in_burst = p32 == 0 ? 0 : p13 * p32 / p23;
  return (p13 + p14 * p31) / (p31 + good_in_burst + p13 + p14 * p31);
}

}  // namespace

double LossModel::mean() const noexcept {
  if (kind == Kind::four_state) return four_state_mean(*this);
  if (kind != Kind::gilbert_elliott) return share.fraction;
  if (p.fraction == 0) return good.fraction;
  return (p.fraction * bad.fraction + r.fraction * good.fraction) / (p.fraction + r.fraction);
}

LossModel parse_loss_model(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(
      text, {"mean", "correlation", "burst", "p", "r", "bad", "good", "p13", "p31", "p32", "p23", "p14"},
      {"random", "gilbert-elliott", "four-state"});
  if (parameters.has("four-state") || parameters.has("p13")) return read_four_state(parameters);
  if (parameters.has("burst")) return read_bursts(parameters);
  if (parameters.has("gilbert-elliott") || parameters.has("p")) return read_gilbert_elliott(parameters);
  parameters.allow_only({"random", "mean", "correlation"}, "random loss");
  return {.share = required_share(parameters, "mean", "random loss"),
          .correlation = parameters.read("correlation", parse_probability).value_or(Probability{})};
}

std::string to_text(const LossModel& model) {
  using enum LossModel::Kind;
  if (model.kind == bursts) return fmt::format("{} burst {}", to_text(model.share), model.burst);
  if (model.kind == gilbert_elliott) {
    return fmt::format("gilbert-elliott p {} r {} bad {} good {}", to_text(model.p), to_text(model.r),
                       to_text(model.bad), to_text(model.good));
  }
  if (model.kind == four_state) {
    return fmt::format("four-state p13 {} p31 {} p32 {} p23 {} p14 {}", to_text(model.p13),
                       to_text(model.p31), to_text(model.p32), to_text(model.p23), to_text(model.p14));
  }
  return to_text(model.share) + (model.independent() ? "" : " correlation " + to_text(model.correlation));
}

void LossProcess::use(const LossModel& model) noexcept {
  using enum LossModel::Kind;
  const auto chance = [](double fraction) { return Chance({std::min(fraction, 1.0)}); };
  kind_ = model.kind;
  state_ = good;
  correlation_ = Chance(model.correlation);
  if (kind_ == four_state) {
    moves_from_[good] = {chance(model.p14.fraction + model.p13.fraction), Chance(model.p14), isolated, bad};
    moves_from_[good_in_burst] = {Chance(model.p23), {}, bad, bad};
    moves_from_[bad] = {chance(model.p32.fraction + model.p31.fraction), Chance(model.p32), good_in_burst,
                        good};
    moves_from_[isolated] = {chance(1), {}, good, good};
    return;
  }
  const double r = kind_ == bursts ? 1 / model.burst : model.r.fraction;
  const double p = kind_ == bursts ? r * model.share.fraction / (1 - model.share.fraction) : model.p.fraction;
  moves_from_[good] = {chance(p), {}, bad, bad};
  moves_from_[bad] = {chance(r), {}, good, good};
  loss_[good] = Chance(kind_ == random ? model.share : model.good);
  loss_[bad] = Chance(model.bad);
}

}  // namespace linksmith::inline pattern
