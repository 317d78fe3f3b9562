#include "model/emulab/ns_testbed.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "core/spelling.h"
#include "core/units.h"
#include "model/emulab/ns_units.h"

namespace linksmith::inline emulab {
namespace {

// These commands select hardware, software or placement, and are ignored. A command that is neither here nor
// in testbed_commands is refused, because it may be a mistyped shaping command.
constexpr auto ignored_testbed_commands = std::to_array<const char*>({
    "tb-set-node-!(lan-*)",
    "tb-set-node-lan-setting",
    "tb-set-*est-bandwidth",
    "tb-set-@(lan|link)-@(protocol|setting|accesspoint|layer|encap|failure-action)",
    "tb-@(fix|make|use|force|bind|feedback|elab|elabinelab|unset|add-node|add-address|allow|request-address)-"
    "*",
    "tb-set-*@(elab|oml|wadata|watunnels|wasolver|colocate|usage|-os)*",
    "tb-set-@(hardware|tarfiles|multiplexed|endnodeshaping|useveth|sync-server|encapsulate|dpdb|"
    "nonfs)",
    "tb-set-@(vlink-emulation|delay-capacity|ipassign-args|security-level|packing-strategy|default-*|"
    "forcelinkdelays)",
});

struct Call {
  NsModel& model;
  NsWords words;
  const Place& place;

  NsObject& node(std::size_t i) const { return model.find(words[i], {NsObject::Kind::node}, "node"); }
  NsObject& link(std::size_t i) const { return model.find(words[i], {NsObject::Kind::link}, "link"); }
  NsObject& lan(std::size_t i) const { return model.find(words[i], {NsObject::Kind::lan}, "LAN"); }
  NsObject& network(std::size_t i) const {
    return model.find(words[i], {NsObject::Kind::link, NsObject::Kind::lan}, "link or LAN");
  }

  // Reads delay, bandwidth and loss from the three arguments that start at `first`.
  void set_leg(std::uint32_t direction, std::size_t first) const {
    Shaping& leg = model.topology.shaping_at(direction);
    leg.delay = ns_delay(words[first]);
    leg.rate = ns_rate(words[first + 1]);
    leg.loss.share = ns_loss(words[first + 2]);
  }

  // For commands whose arguments are NODE LAN VALUE.
  template <class Set>
  void set_both_legs(Set set) const {
    const std::uint32_t up = NsModel::direction_from(node(0), lan(1));
    for (const std::uint32_t direction : {up, up + 1}) set(model.topology.shaping_at(direction), words[2]);
  }

  // Returns the interface's primary address, which is its first; later addresses are aliases.
  Prefix& own_address(NsObject& on) const {
    NsModel::direction_from(node(0), on);
    std::vector<NsObject::Address>& addresses = node(0).addresses;
    auto first = std::ranges::find(addresses, &on, &NsObject::Address::network);
    if (first == addresses.end()) first = addresses.insert(first, {&on, {}, place});
    if (first->prefix == Prefix{}) first->place = place;
    return first->prefix;
  }

  void set_address(NsObject& on) const { own_address(on) = parse_prefix(words.back()); }

  void add_aliases(NsObject& on, std::uint64_t count, Prefix alias) const {
    constexpr std::uint64_t most_aliases = 10'000;
    model.aliases += std::min(count, most_aliases + 1);
    if (model.aliases > most_aliases)
      throw InputError(fmt::format("a script may make {} aliases at most", most_aliases));
    own_address(on);
    node(0).addresses.insert(node(0).addresses.end(), count, {&on, alias, place});
  }
};

void set_network_loss(const Call& call) {
  const NsObject& network =
      call.words.size() == 3 ? ns_link_between(call.model, call.words[0], call.words[1]) : call.network(0);
  const bool lan = network.kind == NsObject::Kind::lan;
  const Probability whole = ns_loss(call.words.back());
  for (std::uint32_t i = 0; i < (lan ? 2 * network.members.size() : 2); ++i)
    call.model.topology.shaping_at(network.direction + i).loss.share =
        lan ? Probability{1 - std::sqrt(1 - whole.fraction)} : whole;
}

void set_only_address(const Call& call) {
  const NsObject& node = call.node(0);
  if (node.members.size() != 1) {
    throw InputError(
        fmt::format("'{}' is on {} links and LANs, so say which, with tb-set-ip-link or tb-set-ip-lan",
                    node.name, node.members.size()));
  }
  call.set_address(*node.members[0]);
}

void set_routing(const Call& call) {
  constexpr auto names = std::to_array<std::string_view>({"none", "ospf"});
  call.model.topology.routing = choose_word(call.words[0], names) == 0 ? Routing::none : Routing::session;
}

struct TestbedCommand {
  std::string_view name;
  std::string_view form;
  void (*run)(const Call&);
};

constexpr auto testbed_commands = std::to_array<TestbedCommand>({
    {"tb-set-link-loss", "LINK_OR_NODE [NODE] LOSS", set_network_loss},
    {"tb-set-lan-loss", "LAN LOSS", set_network_loss},
    {"tb-set-link-simplex-params", "LINK NODE DELAY BANDWIDTH LOSS",
     [](const Call& c) { c.set_leg(NsModel::direction_from(c.node(1), c.link(0)), 2); }},
    {"tb-set-lan-simplex-params", "LAN NODE DELAY BANDWIDTH LOSS DELAY BANDWIDTH LOSS",
     [](const Call& c) {
       c.set_leg(NsModel::direction_from(c.node(1), c.lan(0)), 2);
       c.set_leg(NsModel::direction_from(c.node(1), c.lan(0)) + 1, 5);
     }},
    {"tb-set-node-lan-params", "NODE LAN DELAY BANDWIDTH LOSS",
     [](const Call& c) {
       for (const std::uint32_t leg : {0U, 1U})
         c.set_leg(NsModel::direction_from(c.node(0), c.lan(1)) + leg, 2);
     }},
    {"tb-set-node-lan-delay", "NODE LAN DELAY",
     [](const Call& c) {
       c.set_both_legs([](Shaping& leg, const std::string& text) { leg.delay = ns_delay(text); });
     }},
    {"tb-set-node-lan-bandwidth", "NODE LAN BANDWIDTH",
     [](const Call& c) {
       c.set_both_legs([](Shaping& leg, const std::string& text) { leg.rate = ns_rate(text); });
     }},
    {"tb-set-node-lan-loss", "NODE LAN LOSS",
     [](const Call& c) {
       c.set_both_legs([](Shaping& leg, const std::string& text) { leg.loss.share = ns_loss(text); });
     }},
    {"tb-set-ip", "NODE ADDRESS", set_only_address},
    {"tb-set-ip-link", "NODE LINK ADDRESS", [](const Call& c) { c.set_address(c.network(1)); }},
    {"tb-set-ip-lan", "NODE LAN ADDRESS", [](const Call& c) { c.set_address(c.network(1)); }},
    {"tb-set-ip-interface", "NODE PEER ADDRESS",
     [](const Call& c) { c.set_address(ns_link_between(c.model, c.words[0], c.words[1])); }},
    {"tb-add-ip-alias-link", "NODE LINK ADDRESS",
     [](const Call& c) { c.add_aliases(c.link(1), 1, parse_prefix(c.words[2])); }},
    {"tb-add-ip-alias-lan", "NODE LAN ADDRESS",
     [](const Call& c) { c.add_aliases(c.lan(1), 1, parse_prefix(c.words[2])); }},
    {"tb-request-ip-alias-link", "NODE LINK COUNT",
     [](const Call& c) { c.add_aliases(c.link(1), parse_count(c.words[2]), {}); }},
    {"tb-request-ip-alias-lan", "NODE LAN COUNT",
     [](const Call& c) { c.add_aliases(c.lan(1), parse_count(c.words[2]), {}); }},
    {"tb-set-netmask", "LINK_OR_LAN NETMASK",
     [](const Call& c) { c.network(0).prefix_length = {ns_netmask(c.words[1]), c.place}; }},
    {"tb-set-ip-routing", "TYPE", set_routing},
});

}  // namespace

NsObject& ns_link_between(NsModel& model, const std::string& from, const std::string& to) {
  const NsObject& first = model.find(from, {NsObject::Kind::node}, "node");
  const NsObject& second = model.find(to, {NsObject::Kind::node}, "node");
  const auto link = std::find_if(first.members.rbegin(), first.members.rend(), [&](const NsObject* network) {
    return network->kind == NsObject::Kind::link && &first != &second &&
           std::ranges::count(network->members, &second) != 0;
  });
  if (link == first.members.rend())
    throw InputError(fmt::format("there is no link between '{}' and '{}'", first.name, second.name));
  return **link;
}

void run_testbed_command(NsModel& model, const std::string& command, NsWords arguments, const Place& place) {
  if (const auto known = std::ranges::find(testbed_commands, command, &TestbedCommand::name);
      known != testbed_commands.end()) {
    require_form(command, arguments, known->form);
    return known->run({model, arguments, place});
  }
  const auto matches = [&](const char* pattern) {
    return fnmatch(pattern, command.substr(0, 100).c_str(), FNM_EXTMATCH) == 0;
  };
  if (std::ranges::any_of(ignored_testbed_commands, matches)) {
    model.ignored.insert(command);
    return;
  }
  if (matches("tb-set-@(*backfill|noshaping)")) {
    model.unsupported.emplace(command, place);
    return;
  }
  std::vector<std::string> names{"tb-set-hardware", "tb-set-node-os"};
  for (const TestbedCommand& known : testbed_commands) names.emplace_back(known.name);
  throw InputError(no_such("command", command, names));
}

}  // namespace linksmith::inline emulab
