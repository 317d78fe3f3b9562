#include "runtime/journal/recording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <ranges>

#include "core/files/output_file.h"
#include "core/spelling.h"
#include "link/memory_need.h"
#include "model/pattern_files/pattern_file.h"
#include "model/pattern_files/recipe_reader.h"
#include "model/reader.h"
#include "model/topology/keys.h"
#include "model/topology/rule_list.h"
#include "model/topology/targets.h"
#include "model/topology_revision.h"
#include "model/wiring.h"
#include "model/yaml_format/writers.h"

namespace linksmith::inline journal {
namespace {

namespace fs = std::filesystem;

void remove_random_effects(Conditions& keys) {
  for (const effects::Descriptor& effect : effects::all()) {
    if (effect.remove_randomness != nullptr) effect.remove_randomness(keys);
  }
}

bool draws_anything(const Shaping& shaping) {
  bool draws = std::ranges::count(shaping.all_patterns(), Effect::loss_rate, &PatternUse::effect) != 0;
  for_each_set_of_keys(
      shaping, [&](const Conditions& keys) { draws = draws || effects::requirements_of(keys).draws; });
  return draws;
}

// For each recorded direction, the last position that each rule reached. Rule 0 is for unmatched packets.
using Lengths = std::map<std::uint32_t, std::vector<std::uint64_t>>;

class Rewriter {
 public:
  Rewriter(Topology& topology, fs::path folder, Lengths lengths)
      : topology_(topology), targets_(topology), folder_(std::move(folder)), lengths_(std::move(lengths)) {
    for (const InputDigest& input : topology.inputs()) inputs_.push_back(input.path);
    for (const DirectionSettings& settings : settings_for(topology)) {
      drifts_.push_back(WorstCase(settings).drifts());
      Shaping& shaping = topology.shaping_at(settings.index);
      if (!shaping.recorded_seed && lengths_.contains(settings.index) &&
          settings.ever([](const Conditions& keys) { return effects::requirements_of(keys).needs_seed; }))
        shaping.recorded_seed = shaping.seed.value_or(topology.seed.value_or(0));
    }
  }

  // topology.yaml is written last, so that it never refers to a missing file.
  void save(Tracks tracks, std::string_view heading) {
    // Even an empty pattern has a length, so a later run can count the packets beyond the recording.
    for (const auto& [index, lengths] : lengths_) {
      const auto first = tracks.lower_bound({index, 0, Effect::loss, false});
      if ((first == tracks.end() || first->first.direction != index) && lengths[0] != 0 &&
          draws_anything(topology_.shaping_at(index)))
        tracks.try_emplace({index, 0, Effect::loss, false}, PatternHeader{.length = longest_pattern});
    }
    for (std::uint32_t index = 0; index < 2 * topology_.links.size(); ++index) rewrite_direction(index);
    rewrite_events();
    for (auto& [track, builder] : tracks) add_track(track, std::move(builder));
    // A rule's patterns would count the packets of the rules in it too, so those of its own get a rule.
    for (auto& [place, patterns] : leftovers_ | std::views::reverse) {
      Shaping& shaping = topology_.shaping_at(place.first);
      const std::size_t last = children_of(shaping, place.second).back();
      Shaping rest;
      rest.flows.push_back({.name = "*"});
      const std::size_t number =
          shaping.flows[last - 1].match ? insert_rule(shaping, place.second, rest, 1) : last;
      std::ranges::move(patterns, std::back_inserter(shaping.flows[number - 1].patterns));
    }
    write("topology.yaml", std::string(heading) + topology_as_yaml_in(topology_, folder_));
  }

 private:
  void rewrite_direction(std::uint32_t index) {
    Shaping& shaping = topology_.shaping_at(index);
    rewrite_patterns(shaping.patterns, index);
    for (FlowRule& rule : shaping.flows) rewrite_patterns(rule.patterns, index);
    for_each_set_of_keys(shaping, [&](Conditions& keys) { copy_trace(keys); });
    if (!lengths_.contains(index)) return;
    for (FlowRule& rule : shaping.flows) {
      remove_random_effects(rule.change.values);
      // A rule with its own drifting distribution is not kept in order with the other rules. Marking its
      // `jitter` as set preserves that.
      if (shaping.jitter_drifts() && rule.change.sets("distribution") && !rule.change.sets("jitter"))
        rule.change.keys.push_back(effects::named("jitter").key());
    }
    remove_random_effects(shaping);
  }

  void rewrite_events() {
    for (ScheduledChange& event : std::exchange(topology_.events, {})) {
      copy_trace(event.action.change.values);
      for (Action& action : as_recorded(event.action, targets_.of(event.action)))
        topology_.events.push_back({event.at, std::move(action), false, event.every});
    }
  }

  void add_track(const Track& track, PatternBuilder builder) {
    const bool marks = track.effect == Effect::loss || track.effect == Effect::aqm;
    const std::string name = fmt::format("{}{}.{}{}.pat", stem(track.direction),
                                         track.rule == 0 ? "" : fmt::format(".rule-{}", track.rule),
                                         name_of(track.effect, effect_names),
                                         !track.variant ? ""
                                         : marks        ? "-ecn"
                                                        : "-payload");
    const std::uint64_t length = std::max(builder.last_hit(), lengths_.at(track.direction).at(track.rule));
    PatternUse use{.pattern = std::make_shared<const Pattern>(std::move(builder).finish(length)),
                   .name = name};
    if (marks) use.ecn = track.variant;
    use.payload = track.variant && !marks;
    use.end_to_end = track.effect == Effect::jitter && topology_.links[track.direction / 2].in_lan &&
                     track.direction % 2 == 0;
    use.drifts = track.effect == Effect::jitter && drifts_[track.direction];
    use.files = {write(name, encode_pattern(*use.pattern))};

    Shaping& shaping = topology_.shaping_at(track.direction);
    const bool has_rules_in_it = shaping.end_of(track.rule) != track.rule;
    (has_rules_in_it && track.effect != Effect::slot ? leftovers_[{track.direction, track.rule}]
     : track.rule != 0                               ? shaping.flows[track.rule - 1U].patterns
                                                     : shaping.patterns)
        .push_back(use);
  }

  InputDigest write(const std::string& name, std::string_view content) const {
    OutputFile file(folder_ / name, inputs_);
    file.write(content);
    file.commit();
    return {folder_ / name, ""};
  }

  std::string stem(std::uint32_t index) const {
    constexpr std::size_t longest_name = 100;
    std::string link = topology_.links[index / 2].id();
    std::ranges::replace(link, '/', ',');  // no link name contains a comma
    return fmt::format("{}.{}", link.size() <= longest_name ? link : fmt::format("link {}", index / 2 + 1),
                       side_names[index % 2]);
  }

  void rewrite_patterns(std::vector<PatternUse>& patterns, std::uint32_t index) {
    if (lengths_.contains(index))
      std::erase_if(patterns, [](const PatternUse& use) { return use.effect() == Effect::loss_rate; });
    for (PatternUse& use : patterns) {
      if (is_drawn(use.recipe))
        use.recipe.try_emplace("seed", Placed<std::string>{std::to_string(use.drawn_with), {}});
      if (!use.files.empty()) {
        const auto [copy, is_new] = patterns_.try_emplace(use.pattern);
        if (is_new)
          copy->second = write(fmt::format("given-{}.pat", patterns_.size()), encode_pattern(*use.pattern));
        use.files = {copy->second};
      }
      std::vector<Action> actions;
      for (const Action& action : use.actions) {
        const LinkDirection source(topology_.links[index / 2], index % 2);
        std::ranges::move(as_recorded(action, targets_.of(action, source)), std::back_inserter(actions));
      }
      use.actions = std::move(actions);
    }
  }

  // An action that sets a random effect on both recorded and unrecorded directions is split by direction.
  std::vector<Action> as_recorded(const Action& action, std::vector<Target> targets) const {
    const auto is_recorded = [&](const Target& target) { return lengths_.contains(target.direction); };
    Action certain = action;
    remove_random_effects(certain.change.values);
    // A wildcard would also match the rules that the recording adds.
    if (std::ranges::count(targets, 0, &Target::rule) == std::ssize(targets)) {
      if (std::ranges::all_of(targets, is_recorded)) return {certain};
      if (std::ranges::none_of(targets, is_recorded) ||
          fingerprint_of(certain.change) == fingerprint_of(action.change))
        return {action};
    }
    std::vector<Action> parts;
    for (Target& target : targets) {
      Action& part = parts.emplace_back(action);
      const Link& link = topology_.links[target.direction / 2];
      part.link = target.rule == 0
                      ? link.id()
                      : name_of_rule(link, link.directions[target.direction % 2].flows[target.rule - 1U]);
      part.sides = static_cast<Action::Sides>(target.direction % 2);
      if (is_recorded(target)) remove_random_effects(target.change.values);
      part.change = std::move(target.change);
    }
    return parts;
  }

  void copy_trace(Conditions& keys) {
    if (!keys.trace) return;
    const auto [copy, is_new] = traces_.try_emplace(keys.trace);
    if (is_new) {
      Trace trace = *keys.trace;
      trace.source = write(fmt::format("given-{}.trace", traces_.size()),
                           fmt::format("{}\n", fmt::join(trace.opportunities, "\n")));
      copy->second = std::make_shared<const Trace>(std::move(trace));
    }
    keys.trace = copy->second;
  }

  Topology& topology_;
  Targets targets_;
  fs::path folder_;
  Lengths lengths_;
  std::vector<fs::path> inputs_;
  // The tracks of rules that have rules in them, by direction and number.
  std::map<std::pair<std::uint32_t, std::size_t>, std::vector<PatternUse>> leftovers_;
  std::vector<bool> drifts_;  // by direction
  std::map<std::shared_ptr<const Pattern>, InputDigest> patterns_;
  std::map<std::shared_ptr<const Trace>, std::shared_ptr<const Trace>> traces_;
};

}  // namespace

void remove_random_effects(Topology& topology) {
  for (Link& link : topology.links) {
    for (Shaping& shaping : link.directions)
      for_each_set_of_keys(shaping, [](Conditions& keys) { remove_random_effects(keys); });
  }
  for (ScheduledChange& event : topology.events) remove_random_effects(event.action.change.values);
}

Recording::Recording(fs::path folder) : folder_(std::move(folder)) {
  if (folder_.empty()) throw InputError("the recording's folder has no name");
  folder_ = topology_path().parent_path();
  std::error_code error;
  made_ = fs::create_directories(folder_, error);
  if (error || access(folder_.c_str(), W_OK | X_OK) != 0)
    throw InputError({folder_.string()},
                     "cannot record into it: " + (error ? error.message() : system_message(errno)));
  if (fs::exists(topology_path(), error))
    throw InputError({folder_.string()},
                     "it already holds a topology.yaml; record into another folder, or remove that");
}

Recording::~Recording() {
  if (made_) rmdir(folder_.c_str());
}

void Recording::save(Topology topology, Recorder& recorder, const RunResult& result) const {
  Lengths lengths;
  for (const DirectionResult& direction : result.directions) {
    for (const RuleResult& rule : direction.rules) lengths[direction.index].push_back(rule.positions);
  }
  Rewriter(topology, folder_, std::move(lengths)).save(std::move(recorder).tracks(), "");
  // It says more than the user's file did, so it may be past a limit. That must not wait until it is needed.
  read_topology(topology_path());
}

void Recording::save_so_far(Topology topology, Tracks tracks) const {
  Lengths lengths;
  for (std::uint32_t index = 0; index < 2 * topology.links.size(); ++index)
    lengths[index].resize(1 + topology.shaping_at(index).flows.size());
  for (const auto& [track, builder] : tracks) {
    std::uint64_t& length = lengths[track.direction][track.rule];
    length = std::max(length, builder.last_hit());
  }
  Rewriter(topology, folder_, std::move(lengths))
      .save(std::move(tracks),
            "# Saved while the run went on. If that was killed, its last moments are missing.\n");
}

}  // namespace linksmith::inline journal
