#include "link/effects/slot.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "link/effects/descriptor.h"
#include "link/pipeline/pattern_run.h"

namespace linksmith::effects {
namespace {

Slots read_slots(std::string_view text, Files& files) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"gap", "min", "max", "jitter", "distribution", "packets", "bytes"});
  if (parameters.has("gap") == parameters.has("min"))
    throw InputError("give the time between slots once, as in '5ms', 'min 5ms max 20ms' or '5ms jitter 1ms'");
  Slots slots{*parameters.read(parameters.has("gap") ? "gap" : "min", parse_delay)};
  if (parameters.has("jitter") || parameters.has("distribution")) {
    parameters.allow_only({"gap", "jitter", "distribution", "packets", "bytes"}, "a jitter");
    if (!parameters.has("jitter")) throw InputError("a distribution needs a jitter");
    slots.spread = *parameters.read("jitter", parse_delay);
    slots.distribution =
        parameters.read("distribution", [&](std::string_view name) { return files.distribution(name); })
            .value_or(nullptr);
    if (!slots.distribution && slots.spread > slots.gap)
      throw InputError("a uniform jitter cannot be more than the gap");
    if (!slots.distribution) slots = {slots.gap - slots.spread, 2 * slots.spread};
  } else {
    slots.spread = parameters.read("max", parse_delay).value_or(slots.gap) - slots.gap;
    if (slots.spread < Duration::zero()) throw InputError("the longest gap is less than the shortest");
  }
  slots.packets = parameters.read("packets", parse_positive_count).value_or(unbounded);
  const auto bytes = [](std::string_view given) {
    return read_size(given, 1, 4 * gibibyte, "it runs from 1B to 4GiB");
  };
  slots.bytes = parameters.read("bytes", bytes).value_or(unbounded);
  return slots;
}

std::string write_slots(const Slots& slots) {
  if (!slots.on() && slots.packets == unbounded && slots.bytes == unbounded) return "none";
  std::string text = to_text(slots.gap);
  if (slots.distribution) {
    text += fmt::format(" jitter {} distribution {}", to_text(slots.spread),
                        join_words({to_text(slots.distribution.get())}));
  } else if (slots.spread != Duration::zero()) {
    text += " max " + to_text(slots.gap + slots.spread);
  }
  if (slots.packets != unbounded) text += fmt::format(" packets {}", slots.packets);
  if (slots.bytes != unbounded) text += fmt::format(" bytes {}", slots.bytes);
  return text;
}

Duration longest_gap(const Slots& slots) {
  return slots.gap + (slots.distribution ? slots.distribution->reach(slots.spread) : slots.spread);
}

Requirements slot_requirements(const Conditions& keys) {
  return {.longest_hold = longest_gap(keys.slot), .has_slots = keys.slot.on()};
}

// A recording holds every gap, but the slots must stay enabled for its pattern to apply.
void fix_gaps(Conditions& keys) {
  if (keys.slot.on())
    keys.slot = {std::max(keys.slot.gap, Duration(1)), {}, nullptr, keys.slot.packets, keys.slot.bytes};
}

}  // namespace

Time SlotStage::latest_for(Time due, std::uint64_t frames) const noexcept {
  Duration gap = longest_gap(slots_);
  for (const pipeline::PatternRun* const pattern : patterns_)
    gap = std::max(gap, Duration(pattern->use().pattern->largest_value()));
  const std::uint64_t slots =
      1 + frames / std::clamp<std::uint64_t>(slots_.bytes / longest_frame(ethernet_mtu), 1, slots_.packets);
  return std::max(due, time_) + (slots_.on() ? static_cast<std::int64_t>(slots) * gap : Duration());
}

void SlotStage::open_slot(Time due, std::uint32_t length) noexcept {
  ++number_;
  const auto spread = static_cast<std::uint64_t>(slots_.spread.count());
  Duration gap = slots_.gap + (slots_.distribution ? Distribution::offset(slots_.distribution->table,
                                                                          draws_.at(number_), slots_.spread)
                                                   : Duration(draws_.below(spread + 1, number_)));
  gap = std::max(gap, Duration::zero());
  for (pipeline::PatternRun* const pattern : patterns_) {
    ++pattern->shared().position;
    if (const std::uint64_t level = pattern->shared().level(); level != own_value) gap = Duration(level);
  }
  // Once one gap is recorded, all later ones must be too, or the replay would keep using the last value.
  random_ = random_ || spread != 0;
  if (random_) reporter_.decided(Effect::slot, rule_, number_, static_cast<std::uint64_t>(gap.count()));
  time_ = number_ > 1 && time_ + gap >= due ? time_ + gap : std::max(due + gap, time_);
  frames_ = 1;
  bytes_ = length;
}

const Key slot_key(
    150,
    {.name = "slot",
     .value_name = "GAP",
     .help = R"(send only in slots, such as "1ms max 10ms packets 42")",
     .schema = {"parts", "Sends only in slots.", R"({"examples": ["1ms max 10ms packets 42"]})"},
     .value = {[](Conditions& c, std::string_view text, Files& files) { c.slot = read_slots(text, files); },
               [](const Conditions& c) { return write_slots(c.slot); }, copy_members<&Conditions::slot>},
     .has_parts = true,
     .samples = "100us max 900us packets 8|300us jitter 200us distribution pareto|1ms",
     .scope = Scope::queue,
     .requirements = slot_requirements,
     .remove_randomness = fix_gaps,
     .spreads = false});

}  // namespace linksmith::effects
