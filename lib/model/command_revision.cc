// The revisions that commands make: `ctl set`, `ctl add` and `ctl remove`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/units.h"
#include "model/topology/legs.h"
#include "model/topology/names.h"
#include "model/topology/rule_list.h"
#include "model/topology/targets.h"
#include "model/topology/trunks.h"
#include "model/topology_revision.h"
#include "model/yaml_format/filter_names.h"
#include "model/yaml_format/link_reader.h"

namespace linksmith::inline model {
namespace {

// An event keeps those of its names that still exist.
void drop_orphaned_events(TopologyRevision& revision) {
  const Targets targets(revision.topology);
  std::vector<ScheduledChange> kept;
  for (ScheduledChange& event : revision.topology.events) {
    Action& action = event.action;
    const Action::Sides sides = action.sides.value_or(Action::Sides::both);
    const bool names_links = !action.link.empty();
    std::vector<std::string> names = names_links ? targets.split(action.link) : std::vector<std::string>();
    const std::size_t removed = std::erase_if(names, [&](const std::string& name) {
      if (targets.has(name, sides)) return false;
      revision.notes.push_back(fmt::format("{}: the event for '{}' is removed too", action.place.text, name));
      return true;
    });
    if (removed != 0) action.link = fmt::format("{}", fmt::join(names, ","));
    if (!names_links || !names.empty()) kept.push_back(std::move(event));
  }
  revision.topology.events = std::move(kept);
}

// Edits the rules of a copy of the running topology, and notes what must start again.
class RuleEditor {
 public:
  explicit RuleEditor(const Topology& current) : current_(current), revision_{current} {}

  TopologyRevision& revision() noexcept { return revision_; }
  Shaping& shaping(std::uint32_t direction) { return revision_.topology.shaping_at(direction); }

  // What `given` comes to on the selected direction.
  Shaping for_leg(const Shaping& given, const Selected& selected) const {
    if (!selected.whole_lan) return given;
    return split_over_legs(given, current_.links[selected.direction / 2].name)[selected.direction % 2];
  }

  void restart_patterns(std::uint32_t direction, const std::string& rule) {
    revision_.new_patterns.insert(direction);
    restarted_.emplace(direction, rule);
  }

  void insert(std::uint32_t direction, std::size_t parent, const Shaping& given, std::size_t number,
              std::size_t before = 0) {
    Shaping& own = shaping(direction);
    const std::size_t first = insert_rule(own, parent, given, number, before);
    revision_.named_rules[direction].insert(own.flows[first - 1].name);
    for (std::size_t index = first - 1; index < own.end_of(first); ++index)
      restart_patterns(direction, own.flows[index].name);
  }

  void erase(std::uint32_t direction, std::size_t number) {
    revision_.new_patterns.insert(direction);
    erase_rule(shaping(direction), number);
  }

  void remove_link_of(std::uint32_t direction) {
    Link& link = revision_.topology.links[direction / 2];
    link = remains_of(std::move(link));
    if (std::ranges::all_of(revision_.topology.links, &Link::is_removed))
      throw InputError(
          fmt::format("'{}' is the last link; take it down instead, or add another first", link.name));
    note_differences(revision_, current_, direction);
    revision_.rewires = true;
  }

  // NOLINTBEGIN(misc-no-recursion): as deep as the rules are nested
  // Changes rule `number` in what `given` states for its rule `from`.
  void update(std::uint32_t direction, std::size_t number, const Shaping& given, std::size_t from) {
    const FlowRule& stated = given.flows[from - 1];
    FlowRule& rule = shaping(direction).flows[number - 1];
    revision_.named_rules[direction].insert(rule.name);
    if (stated.match) rule.match = stated.match;
    if (stated.stated.bypass) rule.bypass = stated.bypass;
    rule.change.add(stated.change);
    // A rule that is up and has its effects is as it was before it was taken down or bypassed.
    std::erase_if(rule.change.keys, [&](const Change::Key& key) {
      return (key.name == "state" && !rule.change.values.down) ||
             (key.name == "bypassed" && !rule.change.values.is_bypassed);
    });
    if (stated.stated.patterns) {
      rule.patterns = stated.patterns;
      restart_patterns(direction, rule.name);
    }
    check_rule_keys(rule, {current_.links[direction / 2].id() + '/' + rule.name});
    if (stated.stated.flows) put_rules(direction, number, given, from);
  }

  // If the rules in `from` all have names, each changes its namesake in `parent`, or is added. Otherwise they
  // replace all rules in `parent`.
  void put_rules(std::uint32_t direction, std::size_t parent, const Shaping& given, std::size_t from) {
    const std::vector<std::size_t> numbers = children_of(given, from);
    const bool replaces = numbers.empty() || std::ranges::any_of(numbers, [&](std::size_t number) {
                            return !given.flows[number - 1].stated.name;
                          });
    Shaping& own = shaping(direction);
    if (replaces) revision_.new_patterns.insert(direction);
    while (replaces && own.end_of(parent) != parent) erase(direction, parent + 1);
    const std::string prefix = parent == 0 ? "" : own.flows[parent - 1].name + '/';
    for (const std::size_t number : numbers) {
      const FlowRule& rule = given.flows[number - 1];
      const std::size_t known = replaces ? 0 : find_rule(own, prefix + rule.own_name());
      known != 0 ? update(direction, known, given, number) : insert(direction, parent, given, number);
    }
  }
  // NOLINTEND(misc-no-recursion)

  TopologyRevision finish() && {
    std::set<std::uint32_t> edited = revision_.new_patterns;
    for (const auto& [direction, names] : revision_.named_rules) edited.insert(direction);
    for (const std::uint32_t direction : edited) {
      for (const FlowRule& rule : shaping(direction).flows) check_rule_keys(rule, rule.place);
      check_rule_list(shaping(direction), {"the change"});
    }
    revision_.rewires = revision_.rewires || !edited.empty();
    if (!revision_.rewires) return std::move(revision_);
    drop_orphaned_events(revision_);
    update_patterns(revision_, current_, restarted_);
    return std::move(revision_);
  }

 private:
  const Topology& current_;
  TopologyRevision revision_;
  RestartedPatterns restarted_;
};

// Later rules come first, so that an edit does not move those that are still to come.
std::vector<Selected> backwards(std::vector<Selected> selection) {
  std::ranges::stable_sort(selection, std::greater(), &Selected::rule);
  return selection;
}

void refuse_keys_of_rules(const std::vector<YamlEntry>& entries) {
  for (const std::string_view key : {"match", "bypass"}) {
    if (const YamlEntry* const entry = find_entry(entries, key))
      entry->refuse("this is for a rule, such as wan/paris");
  }
}

// Forward stands for the way in, and reverse for the way out.
TopologyRevision revise_trunk(const Topology& current, const std::string& device, Action::Sides sides,
                              const std::vector<YamlEntry>& entries) {
  for (const YamlEntry& entry : entries) {
    if (std::ranges::count(trunk_keys_with({}), entry.key()) == 0)
      entry.refuse("a trunk has only a rate, a burst and an overhead");
  }
  TopologyRevision revision{current};
  std::vector<Trunk>& trunks = revision.topology.trunks;
  auto trunk = std::ranges::find(trunks, device, &Trunk::device);
  if (trunk == trunks.end()) trunk = trunks.insert(trunk, {device, {device}});
  for (std::size_t way = 0; way < way_names.size(); ++way) {
    Shaping& keys = trunk->ways[way];
    if (sides == Action::Sides::both || sides == static_cast<Action::Sides>(way))
      keys = ShapingReader({}).read(entries, keys);
  }
  join_trunks(revision.topology);
  return revision;
}

Shaping read_one_rule(const Topology& current, ShapingReader& reader, const std::vector<YamlEntry>& entries,
                      const std::string& name) {
  Shaping given;
  reader.read_rule(entries, {name}, "", given);
  FilterNames(current).bind(given, {name});
  return given;
}

}  // namespace

TopologyRevision revise_by_flags(const Topology& current, const std::string& link, Action::Sides sides,
                                 const std::vector<LinkFlag>& flags, const std::filesystem::path& directory) {
  const Targets targets(current);
  if (has_port(current, link) && !targets.has(link, sides))
    return revise_trunk(current, link, sides, entries_of(flags));
  const std::vector<Selected> selection = backwards(targets.select(link, sides));
  // A "none" ahead of the rules makes them replace all others.
  std::vector<LinkFlag> given = flags;
  const auto flows = std::ranges::find(given, "flows", &LinkFlag::key);
  const bool replaces = flows != given.end() && flows->values.size() > 1 && is_none(flows->values.front());
  if (replaces) flows->values.erase(flows->values.begin());
  const std::vector<YamlEntry> entries = entries_of(given);
  ShapingReader reader(directory);
  Shaping for_link = reader.read_unchecked(entries, {});
  if (for_link.seed) throw InputError("a change sets no seed; put it in the file, and reload that");
  KeyExtras extras;
  Change change = read_change(entries, reader.files(), extras);
  FilterNames names(current);
  names.bind(for_link, {"the change"});
  names.bind(change.values.exempt, {"--exempt"});
  const std::array<Change, 2> by_leg = split_over_legs(change);
  const Shaping for_rule =
      selection.front().rule != 0 ? read_one_rule(current, reader, entries, link) : Shaping{};

  RuleEditor editor(current);
  editor.revision().notes = for_link.notes;
  for (const Selected& selected : selection) {
    const std::uint32_t direction = selected.direction;
    if (replaces) editor.put_rules(direction, selected.rule, {}, 0);
    if (selected.rule != 0) {
      editor.update(direction, selected.rule, editor.for_leg(for_rule, selected), 1);
      continue;
    }
    refuse_keys_of_rules(entries);
    (editor.revision().changes[direction] = selected.whole_lan ? by_leg[direction % 2] : change)
        .apply_to(editor.shaping(direction));
    if (find_entry(entries, "patterns") != nullptr) {
      editor.shaping(direction).patterns = editor.for_leg(for_link, selected).patterns;
      editor.restart_patterns(direction, "");
    }
    if (find_entry(entries, "flows") != nullptr)
      editor.put_rules(direction, 0, editor.for_leg(for_link, selected), 0);
  }
  return std::move(editor).finish();
}

TopologyRevision revise_by_adding(const Topology& current, const std::string& name, Action::Sides sides,
                                  const std::vector<LinkFlag>& flags,
                                  const std::optional<std::string>& before,
                                  const std::filesystem::path& directory) {
  const std::size_t slash = name.rfind('/');
  std::vector<LinkFlag> with_name = flags;
  with_name.push_back({name, "name", {checked_name(name.substr(slash + 1), {name})}});
  ShapingReader reader(directory);
  const Shaping given = read_one_rule(current, reader, entries_of(with_name), name);
  RuleEditor editor(current);
  editor.revision().notes = given.notes;
  for (const Selected& parent : backwards(Targets(current).select(name.substr(0, slash), sides))) {
    const Shaping& shaping = editor.shaping(parent.direction);
    const std::string prefix = parent.rule == 0 ? "" : shaping.flows[parent.rule - 1U].name + '/';
    if (find_rule(shaping, prefix + given.flows[0].name) != 0)
      throw InputError(fmt::format("there is already a rule '{}'; change it with 'ctl set'", name));
    const std::vector<std::size_t> siblings = children_of(shaping, parent.rule);
    const auto next = std::ranges::find_if(
        siblings, [&](std::size_t number) { return shaping.flows[number - 1].own_name() == before; });
    if (before && next == siblings.end())
      throw InputError(fmt::format("there is no rule '{}' beside '{}' for it to go before", *before, name));
    editor.insert(parent.direction, parent.rule, editor.for_leg(given, parent), 1, before ? *next : 0);
  }
  return std::move(editor).finish();
}

TopologyRevision revise_by_adding_link(const Topology& current, const std::string& name, LinkWiring wiring,
                                       Action::Sides sides, const std::vector<LinkFlag>& flags,
                                       const std::filesystem::path& directory) {
  const std::vector<YamlEntry> entries = entries_of(flags);
  Link link = link_for(current, name, std::move(wiring));
  refuse_keys_of_rules(entries);
  Shaping given = ShapingReader(directory).read(entries, {});
  Topology before = current;
  const auto index = static_cast<std::uint32_t>(make_place(before, link));
  FilterNames(before).bind(given, link.place);
  TopologyRevision revision{before};
  revision.topology.links[index] = std::move(link);
  revision.notes = given.notes;
  revision.rewires = true;
  for (std::uint32_t side = 0; side < 2; ++side) {
    if (sides == Action::Sides::both || sides == static_cast<Action::Sides>(side))
      revision.topology.shaping_at(2 * index + side) = given;
    note_differences(revision, before, 2 * index + side);
  }
  join_trunks(revision.topology);
  update_patterns(revision, before, {});
  return revision;
}

TopologyRevision revise_by_removing(const Topology& current, const std::string& names, Action::Sides sides) {
  RuleEditor editor(current);
  for (const Selected& selected : backwards(Targets(current).select(names, sides))) {
    if (selected.rule == 0 && sides != Action::Sides::both)
      throw InputError("a link is removed in both directions; to stop one, use 'ctl down'");
    selected.rule != 0 ? editor.erase(selected.direction, selected.rule)
                       : editor.remove_link_of(selected.direction);
  }
  if (editor.revision().rewires) check_as_file(editor.revision().topology);
  return std::move(editor).finish();
}

}  // namespace linksmith::inline model
