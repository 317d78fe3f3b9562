#include "link/packet/field_match.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "core/decimal_value.h"
#include "core/error.h"
#include "link/packet/field_names.h"
#include "link/packet/header_fields.h"
#include "link/packet/tunnel.h"

namespace linksmith::inline packet {
namespace {

using Alternative = FieldMatch::Alternative;

// The last two are not for an inner packet.
constexpr auto match_keys =
    std::to_array<std::string_view>({"subnet", "src", "dst", "protocol", "port", "src_port", "dst_port",
                                     "vlan", "pcp", "dscp", "ecn", "mpls", "vni", "teid"});

// Reads "A" or "A-B".
template <class Parser>
auto ends_of(const std::string& text, Parser parser) {
  const std::size_t dash = lowered(text).starts_with("not-") ? std::string::npos : text.find('-', 1);
  const auto least = parser(trimmed(text.substr(0, dash)));
  const auto most = dash == std::string::npos ? least : parser(trimmed(text.substr(dash + 1)));
  if (most < least) throw InputError(fmt::format("the range '{}' runs backwards", text));
  return std::pair(least, most);
}

Alternative between(std::size_t offset, IpAddress least, IpAddress most) {
  const std::uint16_t type = least.v6 ? ether_type::ipv6 : ether_type::ipv4;
  return {{offset, least.bits() / 8, least.number, most.number}, {field::type, 2, type, type}};
}

Alternative within(std::size_t offset, const Prefix& prefix) {
  const IpAddress first = prefix.subnet().address;
  return between(offset, first, {first.v6, first.number | prefix.host_mask()});
}

bool is_name(const std::string& text) {
  return text.find_first_of(":/") == std::string::npos &&
         text.find_first_not_of("0123456789.- ") != std::string::npos;
}

Alternative addresses_in(std::size_t offset, const std::string& text) {
  if (text.find('/') != std::string::npos) return within(offset, parse_prefix(text));
  const auto [least, most] = ends_of(text, [](const std::string& one) {
    if (const std::optional<IpAddress> address = ip_address_in(one)) return *address;
    throw InputError(fmt::format("'{}' is not an IP address", one));
  });
  if (least.v6 != most.v6) throw InputError(fmt::format("the range '{}' mixes IPv4 and IPv6", text));
  return between(offset, least, most);
}

Alternative numbers_in(std::string_view key, std::size_t port_offset, const std::string& text) {
  const auto up_to = [&](std::uint32_t most) {
    return ends_of(text, [most](const std::string& one) { return parse_field(one, most); });
  };
  const auto marked = [](std::size_t offset, std::size_t size, auto ends) {
    const Uint128 present = Uint128{field::present} << 8 * (size - 1);
    return Alternative{{offset, size, present | ends.first, present | ends.second}};
  };
  if (key == "protocol") return marked(field::protocol, 2, ends_of(text, parse_protocol));
  if (key == "dscp") return marked(field::dscp, 1, ends_of(text, parse_dscp));
  if (key == "ecn") return marked(field::ecn, 1, ends_of(text, parse_ecn));
  if (key == "mpls") return marked(field::mpls, 4, up_to(0xfffff));
  if (key == "pcp") return {{field::pcp, 1, up_to(7).first, up_to(7).second}};
  if (key == "vni" || key == "teid") {
    const auto [least, most] = up_to(key == "vni" ? 0xffffff : 0xffffffff);
    const auto kind = static_cast<unsigned>(key == "vni" ? Tunnel::Id::vni : Tunnel::Id::teid);
    return {{field::tunnel_id, 4, least, most}, {field::tunnel, 1, kind, kind}};
  }
  // 0 stands for a frame that has no port or no VLAN.
  const auto [least, most] = up_to(key == "vlan" ? 4095 : 65535);
  if (most == 0) throw InputError(fmt::format("a {} is at least 1", key == "vlan" ? "VLAN" : "port"));
  return {{key == "vlan" ? field::vlan : port_offset, 2, std::max(least, 1U), most}};
}

bool holds(const FieldMatch::Range& range, Bytes fields) {
  Uint128 value = 0;
  for (const std::uint8_t byte : fields.subspan(range.offset, range.size)) value = value << 8U | byte;
  return value >= range.least && value <= range.most;
}

}  // namespace

std::span<const std::string_view> FieldMatch::key_names(bool is_inner) {
  return std::span(match_keys).first(match_keys.size() - (is_inner ? 2 : 0));
}

void FieldMatch::add(std::string_view key, const std::vector<std::string>& values, bool is_inner) {
  constexpr std::size_t most_values = 1000;
  Key& added = keys_.emplace_back(Key{std::string(key), {}, is_inner});
  for (const std::string& value : values) {
    std::vector<std::string> parts;
    boost::split(parts, value, boost::is_any_of(","));
    for (const std::string& part : parts) {
      if (added.values.emplace_back(trimmed(part)).empty()) throw InputError("a value is missing");
    }
  }
  if (added.values.empty()) throw InputError("the list is empty, so nothing would match");
  if (added.values.size() > most_values)
    throw InputError(fmt::format("the list is over the limit of {} values", most_values));
  compile(added, [this](const std::string&, bool) {
    has_names_ = true;
    return std::vector<Prefix>();
  });
}

void FieldMatch::enter_tunnel() {
  has_inner_ = looks_into_tunnels_ = true;
  conditions_.push_back({{{field::has_inner, 1, 1, 1}}});
}

void FieldMatch::compile(const Key& key, const NameLookup& look_up) {
  const std::string& name = key.name;
  const bool is_address = name == "subnet" || name == "src" || name == "dst";
  std::vector<std::size_t> offsets;
  if (!name.starts_with("dst")) offsets.push_back(is_address ? field::source : field::source_port);
  if (name.starts_with("dst") || name == "subnet" || name == "port")
    offsets.push_back(is_address ? field::destination : field::destination_port);
  Condition& condition = conditions_.emplace_back();
  for (const std::size_t offset : offsets) {
    for (const std::string& value : key.values) {
      if (!is_address || !is_name(value)) {
        condition.push_back(is_address ? addresses_in(offset, value) : numbers_in(name, offset, value));
        continue;
      }
      for (const Prefix& prefix : look_up(value, name == "subnet"))
        condition.push_back(within(offset, prefix));
    }
  }
  for (Alternative& alternative : condition) {
    alternative.value.offset += key.is_inner ? field::layer_size : 0;
    alternative.guard.offset += key.is_inner ? field::layer_size : 0;
  }
  looks_into_tunnels_ = looks_into_tunnels_ || name == "vni" || name == "teid";
}

FieldMatch FieldMatch::bound(const NameLookup& look_up) const {
  FieldMatch match;
  match.keys_ = keys_;
  if (has_inner_) match.enter_tunnel();
  for (const Key& key : keys_) match.compile(key, look_up);
  return match;
}

std::string FieldMatch::text() const {
  std::array<std::vector<std::string>, 2> parts;
  for (const Key& key : keys_) {
    std::vector<std::string> values = key.values;
    for (std::string& value : values) {
      if (value.find_first_of(":#&*!|>%@`[]{}\"'") != std::string::npos) value = fmt::format("{:?}", value);
    }
    const std::string list = fmt::format("{}", fmt::join(values, ", "));
    parts.at(key.is_inner ? 1 : 0)
        .push_back(key.name + ": " + (values.size() == 1 ? list : '[' + list + ']'));
  }
  if (has_inner_) parts[0].push_back(fmt::format("inner: {{{}}}", fmt::join(parts[1], ", ")));
  return fmt::format("{{{}}}", fmt::join(parts[0], ", "));
}

bool FieldMatch::accepts(Bytes fields) const noexcept {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    return std::ranges::any_of(condition, [&](const Alternative& alternative) {
      return holds(alternative.guard, fields) && holds(alternative.value, fields);
    });
  });
}

}  // namespace linksmith::inline packet
