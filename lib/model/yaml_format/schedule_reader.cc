#include "model/yaml_format/schedule_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/names.h"
#include "model/yaml_format/action_reader.h"

namespace linksmith::inline yaml_format {
namespace {

bool parse_running(std::string_view text) {
  constexpr auto names = std::to_array<std::string_view>({"off", "on"});
  return choose_word(text, names) != 0;
}

// `rate` is a payload rate. It is converted to an interval using the packet size in effect at that step.
void read_traffic_params(const std::vector<YamlEntry>& keys, std::uint32_t size, TrafficSource::Step& step) {
  if (const YamlEntry* const given = find_entry(keys, "size"))
    step.size =
        read_entry(*given, [](std::string_view text) { return checked_traffic_size(parse_bytes(text)); });
  if (const YamlEntry* const interval = find_entry(keys, "interval"))
    step.interval = read_entry(
        *interval, [](std::string_view text) { return checked_traffic_interval(parse_duration(text)); });
  const YamlEntry* const rate = find_entry(keys, "rate");
  if (rate == nullptr) return;
  if (step.interval) rate->refuse("give a rate or an interval, not both");
  step.interval = read_entry(*rate, [&](std::string_view text) {
    const std::uint64_t bits = parse_rate(text).bits_per_second;
    if (bits == 0) throw InputError("it must be more than 0; to stop the source, use 'state: off'");
    return checked_traffic_interval(Duration(step.size.value_or(size) * std::uint64_t{8'000'000'000} / bits));
  });
}

struct SteppedSource {
  TrafficSource* source;
  std::map<Duration, std::uint32_t> sizes;  // packet size by start time, from events read so far
};
using SteppedSources = std::map<std::string, SteppedSource>;

void read_traffic_event(const YamlEntry& item, Duration at, SteppedSources& sources) {
  const std::vector<YamlEntry> keys =
      item.entries(std::to_array<std::string_view>({"at", "traffic", "state", "set"}));
  const YamlEntry& name = *find_entry(keys, "traffic");
  const auto found = sources.find(trimmed(name.text()));
  if (found == sources.end()) {
    std::vector<std::string> known;
    for (const auto& [other, stepped] : sources) known.push_back(other);
    name.refuse(no_such("source", name.text(), known));
  }
  auto& [source, sizes] = found->second;
  if (keys.size() == 2) item.refuse("say what it does, with 'set' or 'state'");
  TrafficSource::Step step{at};
  if (const YamlEntry* const state = find_entry(keys, "state"))
    step.running = read_entry(*state, parse_running);
  const std::uint32_t size = std::prev(sizes.upper_bound(at))->second;
  if (const YamlEntry* const set = find_entry(keys, "set"))
    read_traffic_params(set->entries(std::to_array<std::string_view>({"size", "interval", "rate"})), size,
                        step);
  if (step.size) sizes[at] = *step.size;
  source->steps.push_back(step);
}

void read_event(const YamlEntry& item, KeyFiles& files, SteppedSources& sources, Topology& topology) {
  std::vector<std::string_view> names{"at", "every", "rewind", "traffic"};
  names.insert(names.end(), action_keys.begin(), action_keys.end());
  for (const YamlEntry& key : item.entries()) {
    if (key.key() != "state" && std::ranges::count(key_names_with({}), key.key()) != 0)
      key.refuse(fmt::format("a link's keys go under 'set', as in 'set: {{{}: ...}}'", key.key()));
  }
  const std::vector<YamlEntry> keys = item.entries(names);
  const YamlEntry* const at = find_entry(keys, "at");
  const YamlEntry* const every = find_entry(keys, "every");
  if (every != nullptr && find_entry(keys, "traffic") != nullptr)
    throw InputError(every->place(), "unknown key 'every' for traffic; only an event for links can repeat");
  if (at == nullptr && every == nullptr) item.refuse("an event needs its time, such as 'at: 10s'");
  ScheduledChange event{read_entry(at != nullptr ? *at : *every, parse_event_time), {.place = item.place()}};
  if (every != nullptr) event.every = read_entry(*every, parse_event_time);
  if (every != nullptr && event.every < std::chrono::milliseconds(1))
    every->refuse("an event repeats after 1ms at the soonest");
  if (find_entry(keys, "traffic") != nullptr) return read_traffic_event(item, event.at, sources);
  if (const YamlEntry* const rewind = find_entry(keys, "rewind"))
    event.rewind = read_entry(*rewind, parse_switch);
  KeyExtras extras;
  const std::optional<Action> action = read_action(item, keys, files, extras, event.rewind);
  if (action) event.action = *action;
  if (event.action.link.empty() && (action || !event.rewind))
    item.refuse("an event needs a 'link' and what it does, as in {at: 10s, link: wan, state: down}");
  topology.notes.insert(topology.notes.end(), extras.notes.begin(), extras.notes.end());
  topology.events.push_back(std::move(event));
}

}  // namespace

Duration parse_event_time(std::string_view text) {
  const Duration time = parse_duration(text);
  require_range(time <= std::chrono::days(3650), text, "an event comes within ten years");
  return time;
}

std::uint32_t checked_traffic_size(std::uint64_t bytes) {
  if (bytes >= 1 && bytes <= TrafficSource::largest_size) return static_cast<std::uint32_t>(bytes);
  throw InputError(
      fmt::format("a packet's size runs from 1 to {} bytes, not {}", TrafficSource::largest_size, bytes));
}

Duration checked_traffic_interval(Duration interval) {
  if (interval >= TrafficSource::shortest_interval && interval <= std::chrono::days(1)) return interval;
  throw InputError(fmt::format("the packets would be {} apart, and a source's interval runs from {} to a day",
                               to_text(interval), to_text(TrafficSource::shortest_interval)));
}

TrafficSource read_traffic_source(const YamlEntry& entry) {
  TrafficSource source{checked_name(entry.key(), entry.place()), entry.place()};
  const std::vector<YamlEntry> keys = entry.entries(
      std::to_array<std::string_view>({"from", "to", "protocol", "size", "interval", "rate", "state"}));
  for (const YamlEntry& key : keys) {
    if (key.key() == "from") source.from = trimmed(key.text());
    if (key.key() == "to") source.to = trimmed(key.text());
    if (key.key() == "state") source.running = read_entry(key, parse_running);
    if (key.key() == "protocol") {
      constexpr auto names = std::to_array<std::string_view>({"udp", "tcp"});
      source.tcp = read_entry(key, [&](std::string_view text) { return choose_word(text, names); }) != 0;
    }
  }
  TrafficSource::Step pace{};
  read_traffic_params(keys, source.size, pace);
  if (source.from.empty() || source.to.empty() || !pace.interval)
    entry.refuse("a source needs 'from', 'to', and a 'rate' or an 'interval'");
  source.size = pace.size.value_or(source.size);
  source.interval = *pace.interval;
  return source;
}

void read_events(const YamlEntry& list, KeyFiles& files, Topology& topology) {
  SteppedSources sources;
  for (TrafficSource& source : topology.traffic)
    sources.emplace(source.name, SteppedSource{&source, {{Duration::zero(), source.size}}});
  for (const YamlEntry& item : list.items()) read_event(item, files, sources, topology);
  for (TrafficSource& source : topology.traffic)
    std::ranges::stable_sort(source.steps, {}, &TrafficSource::Step::at);
}

}  // namespace linksmith::inline yaml_format
