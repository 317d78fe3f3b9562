#include "tools/verify/networks/addresses.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace linksmith::verify::inline networks {
namespace {

Prefix prefix_of(HostAddress given) { return {{false, given.address}, given.length}; }

class EndFinder {
 public:
  EndFinder(const Layout& layout, const std::map<std::uint32_t, std::vector<HostInterface>>& interfaces,
            const std::vector<std::string>& ignored)
      : layout_(layout), interfaces_(interfaces), ignored_(ignored) {
    for (const Attachment& attachment : layout.attachments) {
      found_.ends.push_back(
          {{layout.hosts[attachment.node].name, layout.networks[attachment.network].name, "",
            interfaces.contains(attachment.node) ? End::State::missing : End::State::out_of_reach},
           attachment.node});
    }
  }

  HostEnds find() && {
    std::vector<const Network*> doubtful;
    for (const Network& network : layout_.networks) {
      const std::vector<std::uint32_t> members = within_reach(network);
      const auto is_settled = [&](std::uint32_t index) { return by_address(index) || is_given(index); };
      std::ranges::all_of(members, is_settled) ? take_by_address(members) : doubtful.push_back(&network);
    }
    for (const Network* const network : doubtful) {
      if (!take_by_subnet(*network)) take_by_address(within_reach(*network));
    }
    for (const auto& [host, own] : interfaces_) {
      for (const HostInterface& interface : own) {
        if (!interface.up || taken_.contains(&interface)) continue;
        const bool control = interface.has_login || interface.has_default_route || is_ignored(interface);
        (control ? found_.control : found_.ends)
            .push_back({{layout_.hosts[host].name, "", interface.name}, host, interface.index});
      }
    }
    return std::move(found_);
  }

 private:
  struct Match {
    const HostInterface* interface;
    HostAddress address;
  };
  using Subnet = std::map<std::uint32_t, Match>;  // by host

  bool is_ignored(const HostInterface& interface) const {
    return std::ranges::count(ignored_, interface.name) != 0;
  }

  std::vector<std::uint32_t> within_reach(const Network& network) const {
    std::vector<std::uint32_t> members = network.attachments;
    std::erase_if(
        members, [&](std::uint32_t index) { return !interfaces_.contains(layout_.attachments[index].node); });
    return members;
  }

  bool is_given(std::uint32_t index) const {
    const Attachment& attachment = layout_.attachments[index];
    const Node* const node = layout_.hosts[attachment.node].node_settings;
    return node != nullptr && std::ranges::any_of(node->addresses, [&](const GivenAddress& given) {
             return given.prefix.address == attachment.address(0);
           });
  }

  std::optional<Match> by_address(std::uint32_t index) const {
    const Attachment& attachment = layout_.attachments[index];
    for (const HostInterface& interface : interfaces_.at(attachment.node)) {
      for (const HostAddress address : interface.addresses) {
        if (prefix_of(address).address == attachment.address(0)) return Match{&interface, address};
      }
    }
    return std::nullopt;
  }

  void take(std::uint32_t index, const Match& match) {
    HostEnd& own = found_.ends[index];
    own.interface = match.interface->index;
    own.address = match.address.address;
    own.end.interface = match.interface->name;
    own.end.state = match.interface->up ? End::State::ready : End::State::missing;
    if (!match.interface->up)
      own.end.trouble = fmt::format("{} of '{}' is down", own.end.interface, own.end.node);
    taken_.insert(match.interface);
  }

  void take_by_address(const std::vector<std::uint32_t>& members) {
    for (const std::uint32_t index : members) {
      if (const std::optional<Match> match = by_address(index)) {
        take(index, *match);
        continue;
      }
      std::vector<std::string> had;
      for (const HostInterface& interface : interfaces_.at(layout_.attachments[index].node))
        had.push_back(fmt::format("{} on {}", to_text(prefix_of(interface.addresses.at(0))), interface.name));
      End& end = found_.ends[index].end;
      end.trouble = fmt::format("'{}' has no interface with the address {}{}; it has {}", end.node,
                                to_text(layout_.attachments[index].address(0)),
                                is_given(index) ? "" : ", and the file gives no other",
                                had.empty() ? "none" : fmt::format("{}", fmt::join(had, ", ")));
    }
  }

  // The subnets that contain exactly these hosts.
  std::vector<Subnet> subnets_of(const std::set<std::uint32_t>& hosts) const {
    std::map<Prefix, Subnet> all;
    for (const auto& [host, own] : interfaces_) {
      for (const HostInterface& interface : own) {
        if (interface.has_login || is_ignored(interface) || taken_.contains(&interface)) continue;
        all[prefix_of(interface.addresses.at(0)).subnet()].emplace(host,
                                                                   Match{&interface, interface.addresses[0]});
      }
    }
    std::vector<Subnet> fitting;
    for (const auto& [prefix, subnet] : all) {
      std::set<std::uint32_t> addresses;
      for (const auto& [host, match] : subnet)
        addresses.insert(hosts.contains(host) ? match.address.address : 0);
      // Every host with Docker has the same address on its bridge.
      if (subnet.size() == hosts.size() && addresses.size() == hosts.size() && !addresses.contains(0))
        fitting.push_back(subnet);
    }
    const auto leads_out = [](const Subnet& subnet) {
      return std::ranges::all_of(
          subnet, [](const auto& member) { return member.second.interface->has_default_route; });
    };
    std::erase_if(fitting, leads_out);
    return fitting;
  }

  bool take_by_subnet(const Network& network) {
    const std::vector<std::uint32_t> members = within_reach(network);
    std::set<std::uint32_t> hosts;
    for (const std::uint32_t index : members) hosts.insert(layout_.attachments[index].node);
    const std::vector<Subnet> subnets = hosts.size() < 2 ? std::vector<Subnet>{} : subnets_of(hosts);
    if (subnets.empty() && members.size() == network.attachments.size()) return false;
    if (subnets.size() != 1) {
      for (const std::uint32_t index : members) {
        found_.ends[index].end.state = End::State::unknown;
        found_.ends[index].end.trouble = fmt::format(
            "it is not clear which interfaces are on '{}'; give their addresses in the file", network.name);
      }
      return true;
    }
    for (const std::uint32_t index : members) take(index, subnets[0].at(layout_.attachments[index].node));
    const Match& first = subnets[0].at(layout_.attachments[members[0]].node);
    found_.notes.push_back(fmt::format("'{}' is taken to be {}, the subnet that only its nodes share",
                                       network.name, to_text(prefix_of(first.address).subnet())));
    return true;
  }

  const Layout& layout_;
  const std::map<std::uint32_t, std::vector<HostInterface>>& interfaces_;
  const std::vector<std::string>& ignored_;
  std::set<const HostInterface*> taken_;
  HostEnds found_;
};

}  // namespace

HostEnds find_host_ends(const Layout& layout,
                        const std::map<std::uint32_t, std::vector<HostInterface>>& interfaces,
                        const std::vector<std::string>& ignored) {
  return EndFinder(layout, interfaces, ignored).find();
}

}  // namespace linksmith::verify::inline networks
