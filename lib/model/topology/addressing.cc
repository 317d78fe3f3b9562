#include "model/topology/addressing.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <utility>

namespace linksmith::inline topology {
namespace {

// False for unspecified, loopback, multicast and reserved addresses.
bool is_unicast(IpAddress address) {
  const auto first = static_cast<unsigned>(address.number >> (address.bits() - 8));
  return address.v6 ? first != 0 && first != 0xff : first != 0 && first != 127 && first < 224;
}

// Excludes the network address and the IPv4 broadcast address, except in subnets of one or two addresses.
bool is_for_hosts(const Prefix& prefix) {
  const Uint128 host = prefix.address.number & prefix.host_mask();
  return prefix.host_mask() <= 1 || (host != 0 && (prefix.address.v6 || host != prefix.host_mask()));
}

// Assigns the addresses of one family, IPv4 or IPv6.
class AddressAssigner {
 public:
  AddressAssigner(const Topology& topology, Layout& layout, bool v6)
      : topology_(topology),
        layout_(layout),
        family_(v6 ? 1 : 0),
        default_length_(v6 ? 64 : 24),
        next_subnet_(*ip_address_in(v6 ? "fd00:1:1::" : "10.1.1.0")),
        requests_(layout.networks.size()) {}

  void run(const std::multimap<std::uint32_t, const GivenAddress*>& given) {
    for (std::size_t i = 0; i < requests_.size(); ++i) take_subnet(layout_.networks[i], requests_[i]);
    for (const auto& [index, address] : given) {
      if (address->prefix.address.family() == family_) take_address(layout_.attachments[index], *address);
    }
    note_overlaps();
    for (std::size_t i = 0; i < requests_.size(); ++i) fill(layout_.networks[i], requests_[i]);
  }

 private:
  // The addressing that the topology file specifies for one link or LAN.
  struct SubnetRequest {
    Place place;
    std::optional<unsigned> length;
    std::optional<Prefix> subnet;
    bool stated = false;  // the subnet is explicit, not inferred from addresses
    bool irregular = false;
  };

  void take_subnet(const Network& network, SubnetRequest& request) {
    request.place = topology_.links[layout_.attachments[network.attachments[0]].direction / 2].place;
    for (auto [given, end] = topology_.subnets.equal_range(network.name); given != end; ++given) {
      const auto& [prefix, place] = given->second;
      if (prefix.address.family() != family_) continue;
      if (request.length) throw InputError(place, "give one subnet for IPv4, and one for IPv6, at most");
      request = {place, prefix.length, std::nullopt, prefix.address.number != 0};
      if (request.stated && !is_unicast(prefix.address))
        throw InputError(place, fmt::format("hosts cannot have the addresses of {}", to_text(prefix)));
      if (request.stated) reserve(*(request.subnet = prefix), request);
    }
  }

  void take_address(Attachment& attachment, const GivenAddress& given) {
    SubnetRequest& request = requests_[attachment.network];
    const IpAddress address = given.prefix.address;
    const Prefix prefix{
        address, given.prefix.length != 0 ? given.prefix.length : request.length.value_or(default_length_)};
    const auto refuse = [&](const std::string& why) {
      throw InputError(given.place, fmt::format("the address {} {}", to_text(address), why));
    };
    attachment.addresses[family_].push_back(prefix);
    if (given.prefix == Prefix{}) return;
    if (!is_unicast(address)) refuse("is not one that a host can have");
    if (!is_for_hosts(prefix))
      refuse(fmt::format("stands for all of {}, so a host cannot have it", to_text(prefix.subnet())));
    if (request.stated && prefix.subnet() != *request.subnet)
      refuse(fmt::format("does not fit {}, the subnet of '{}'", to_text(*request.subnet),
                         layout_.networks[attachment.network].name));
    if (const auto [first, is_new] = taken_.emplace(address, &given); !is_new)
      refuse(fmt::format("is given twice; it is also at {}", first->second->place.text));
    if (prefix.subnet() != request.subnet) reserve(prefix.subnet(), request);
    if (!request.subnet) std::tie(request.subnet, request.place) = std::pair(prefix.subnet(), given.place);
    if (prefix.subnet() != *request.subnet || prefix.host_mask() == 0)
      make_irregular(request, "are not in one subnet");
    if (!request.length) request.length = prefix.length;
  }

  void make_irregular(SubnetRequest& request, std::string_view why) {
    if (std::exchange(request.irregular, true)) return;
    layout_.notes.push_back(
        fmt::format("{}: the addresses on '{}' {}, so each is routed by itself", request.place.text,
                    layout_.networks[static_cast<std::size_t>(&request - requests_.data())].name, why));
  }

  void reserve(const Prefix& subnet, SubnetRequest& request) {
    reserved_.emplace_back(subnet, &request);
    lengths_.insert(subnet.length);
    if (const SubnetRequest*& owner = owners_.emplace(subnet, &request).first->second; owner != &request)
      owner = nullptr;
  }

  // Returns the owners of the reserved subnets that equal or contain `subnet`.
  std::vector<const SubnetRequest*> owners_around(const Prefix& subnet) const {
    std::vector<const SubnetRequest*> found;
    for (auto length = lengths_.begin(); length != lengths_.end() && *length <= subnet.length; ++length) {
      if (const auto owner = owners_.find(Prefix{subnet.address, *length}.subnet()); owner != owners_.end())
        found.push_back(owner->second);
    }
    return found;
  }

  bool is_free(const Prefix& subnet) const {
    const auto next = owners_.lower_bound(subnet);
    return owners_around(subnet).empty() && (next == owners_.end() || !subnet.overlaps(next->first));
  }

  void note_overlaps() {
    std::set<const SubnetRequest*> sharing;
    for (const auto& [subnet, request] : reserved_) {
      for (const SubnetRequest* const other : owners_around(subnet)) {
        if (other != request) sharing.insert({request, other});
      }
    }
    for (const auto& [subnet, request] : reserved_) {
      if (sharing.contains(request)) make_irregular(*request, "share a subnet with another link's");
    }
  }

  Prefix free_subnet(std::size_t hosts, const SubnetRequest& request) {
    const unsigned bits = next_subnet_.bits();
    const unsigned length = request.length.value_or(
        std::min(default_length_, bits - static_cast<unsigned>(std::bit_width(hosts + 2))));
    const Uint128 step = Prefix{next_subnet_, std::min(length, family_ == 0 ? 24U : 48U)}.host_mask() + 1;
    while (true) {
      const Prefix subnet{{next_subnet_.v6, (next_subnet_.number + step - 1) / step * step}, length};
      next_subnet_.number = subnet.address.number + step;
      if (family_ == 0 && next_subnet_.number > ip_address_in("11.0.0.0")->number)
        throw InputError(request.place,
                         "10.0.0.0/8 has no room left for this subnet; give one with 'subnet'");
      if (is_free(subnet)) return subnet;
    }
  }

  void fill(Network& network, const SubnetRequest& request) {
    Prefix subnet = request.subnet ? *request.subnet : free_subnet(network.attachments.size(), request);
    if (subnet.host_mask() == 0 && request.irregular) subnet = free_subnet(network.attachments.size(), {});
    Uint128 tried = 0;
    for (const std::uint32_t index : network.attachments) {
      std::vector<Prefix>& addresses = layout_.attachments[index].addresses[family_];
      if (addresses.empty()) addresses.emplace_back();
      for (Prefix& address : addresses) {
        while (address.address.number == 0) {
          if (tried > subnet.host_mask())
            throw InputError(request.place,
                             fmt::format("{} is too small for the {} nodes on '{}'", to_text(subnet),
                                         network.attachments.size(), network.name));
          const Prefix next{{subnet.address.v6, subnet.address.number | ((tried++ + 2) & subnet.host_mask())},
                            subnet.length};
          if (is_for_hosts(next) && taken_.emplace(next.address, nullptr).second) address = next;
        }
        if (request.irregular) address = Prefix::host(address.address);
      }
    }
    if (!request.irregular) network.subnets[family_] = subnet;
  }

  const Topology& topology_;
  Layout& layout_;
  std::size_t family_;
  unsigned default_length_;
  IpAddress next_subnet_;
  std::vector<SubnetRequest> requests_;  // by network
  std::vector<std::pair<Prefix, SubnetRequest*>> reserved_;
  std::map<Prefix, const SubnetRequest*> owners_;  // by reserved subnet; null if several networks share it
  std::set<unsigned> lengths_;                     // prefix lengths of the reserved subnets
  std::map<IpAddress, const GivenAddress*> taken_;
};

}  // namespace

void assign_addresses(const Topology& topology,
                      const std::multimap<std::uint32_t, const GivenAddress*>& given, Layout& layout) {
  const bool ipv6 =
      topology.ipv6 ||
      std::ranges::any_of(given, [](const auto& each) { return each.second->prefix.address.v6; }) ||
      std::ranges::any_of(topology.subnets, [](const auto& each) { return each.second.value.address.v6; });
  layout.families = ipv6 ? 2 : 1;
  for (std::size_t family = 0; family < layout.families; ++family)
    AddressAssigner(topology, layout, family == 1).run(given);
}

}  // namespace linksmith::inline topology
