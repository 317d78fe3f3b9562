#include "tools/shadow/flow_templates.h"

#include <netdb.h>

#include <charconv>
#include <set>

#include "core/parameter_list.h"

namespace linksmith::shadow {
namespace {

constexpr std::size_t most_hosts = 48;
constexpr std::size_t most_pairs = 16;
// Every source is tried with every destination, and every port with every other.
constexpr std::size_t most_candidates = 256;
constexpr std::size_t most_tries = 4'000'000;
constexpr std::uint16_t any_port = 20000;

struct Named {
  std::vector<Prefix> prefixes;
  std::set<std::uint16_t> ports;
};

// Collects the prefixes and ports in a filter's text. Ports next to a named one are tried too, for ranges.
Named named_in(std::string filter) {
  std::ranges::replace_if(
      filter, [](char c) { return std::string_view("()!&|<>=[]-").find(c) != std::string_view::npos; }, ' ');
  Named named;
  for (const std::string& word : split_words(filter)) {
    std::uint16_t number = 0;
    const std::size_t slash = word.find('/');
    if (const std::optional<IpAddress> address = ip_address_in(word.substr(0, slash))) {
      unsigned length = address->bits();
      if (slash != std::string::npos) std::from_chars(&word[slash + 1], word.data() + word.size(), length);
      named.prefixes.push_back({*address, std::min(length, address->bits())});
    } else if (std::from_chars(word.data(), word.data() + word.size(), number).ec == std::errc{}) {
      for (const int step : {-1, 0, 1}) named.ports.insert(static_cast<std::uint16_t>(number + step));
    } else if (const servent* const service = getservbyname(word.c_str(), nullptr)) {
      named.ports.insert(ntohs(static_cast<std::uint16_t>(service->s_port)));
    }
  }
  named.ports.erase(0);
  return named;
}

struct Candidate {
  IpAddress address;
  std::uint32_t host;   // the host that would send from this address
  unsigned length = 0;  // prefix length of its subnet
};

class TemplateFinder {
 public:
  TemplateFinder(std::size_t policy, const ShadowSetup& setup, const PolicyChecker& checker,
                 const DrawStream& draws)
      : index_(policy),
        policy_(setup.plan.policies[policy]),
        setup_(setup),
        checker_(checker),
        draws_(draws),
        named_(named_in(policy_.match ? policy_.match->text() : "")) {}

  std::vector<FlowTemplate> find(std::span<const FlowProfile> mix) {
    ports_ = named_.ports;
    for (std::size_t i = 0; i < mix.size() && ports_.size() < named_.ports.size() + 32; ++i)
      ports_.insert(mix[i].port);
    ports_.insert({80, 9000});
    ports_.erase(0);
    std::multimap<int, FlowTemplate, std::greater<>> pairs;
    const std::vector<Candidate> destinations = candidates(checker_.destinations_of(index_));
    for (const Candidate& from : candidates(checker_.sources_of(index_))) {
      for (const Candidate& to : setup_.function_at(from.host) ? std::vector<Candidate>{} : destinations) {
        const std::vector<InterfaceId> route = from.address.v6 == to.address.v6
                                                   ? setup_.route(from.host, to.address)
                                                   : std::vector<InterfaceId>{};
        if (!route.empty())
          pairs.emplace(fitness(route, to), FlowTemplate{route[0], key_between(from.address, to.address, 0)});
      }
    }
    std::size_t used = 0;
    for (auto pair = pairs.begin(), first = pair;
         pair != pairs.end() && used < most_pairs && tries_ < most_tries; ++pair) {
      if (templates_.empty()) first = pair;
      if (pair->first != first->first) break;
      const std::size_t before = templates_.size();
      try_pair(pair->second);
      used += templates_.size() != before ? 1 : 0;
    }
    // Prefer templates with any source port: "port 80" usually means the server's port.
    if (std::ranges::any_of(
            templates_, [](const FlowTemplate& flow_template) { return flow_template.key.source_port == 0; }))
      std::erase_if(templates_,
                    [](const FlowTemplate& flow_template) { return flow_template.key.source_port != 0; });
    return templates_;
  }

 private:
  // The network's addresses within the prefixes, or any if none is given. A prefix without one gets a made-up
  // address.
  std::vector<Candidate> candidates(const std::vector<Prefix>& given) const {
    const auto covers = [](const Prefix& prefix, IpAddress address) {
      return prefix.address.v6 == address.v6 && prefix.contains(address);
    };
    std::vector<Candidate> own;
    for (const Attachment& attachment : setup_.layout.attachments) {
      if (setup_.layout.networks[attachment.network].name.find('/') != std::string::npos) continue;
      for (const std::vector<Prefix>& family : attachment.addresses) {
        for (const Prefix& each : family) own.push_back({each.address, attachment.node, each.length});
      }
    }
    std::ranges::sort(own, {}, [&](const Candidate& each) {
      return draws_.at(static_cast<std::uint64_t>(each.address.number));
    });
    std::vector<Prefix> prefixes = named_.prefixes;
    prefixes.insert(prefixes.end(), given.begin(), given.end());
    if (prefixes.size() > most_candidates) prefixes.resize(most_candidates);
    const std::size_t share =
        std::min(most_hosts, most_candidates / std::max<std::size_t>(prefixes.size(), 1));
    std::vector<Candidate> found;
    for (const Prefix& prefix : prefixes) {
      const std::size_t before = found.size();
      for (const Candidate& each : own) {
        if (covers(prefix, each.address) && found.size() < before + share) found.push_back(each);
      }
      // A made-up address is sent from a host on its subnet, or from any host if no subnet contains it.
      const IpAddress stranger{prefix.address.v6,
                               prefix.subnet().address.number + (prefix.host_mask() > 1 ? 1 : 0)};
      const auto is_beside = [&](const Candidate& each) {
        return covers({each.address, each.length}, stranger);
      };
      const bool has_subnet = std::ranges::any_of(own, is_beside);
      const bool is_needed = found.size() == before;
      for (const Candidate& each : own) {
        if (is_needed && (!has_subnet || is_beside(each)) && found.size() < before + share)
          found.push_back({stranger, each.host});
      }
    }
    if (given.empty())
      found.insert(found.end(), own.begin(),
                   own.begin() + std::ssize(std::span(own).first(std::min(own.size(), most_hosts))));
    return found;
  }

  // Scores a route. It should enter where the policy's path begins, and lead to a host beyond the path's end.
  int fitness(const std::vector<InterfaceId>& route, const Candidate& to) const {
    int best = 0;
    for (Path path : policy_.paths) {
      std::erase_if(path, [&](FunctionId function) {
        return setup_.plan.functions[function].new_function.has_value();
      });
      const auto is_on_path = [&](InterfaceId iface) {
        return std::ranges::count(path, setup_.production.ifaces[iface].function) != 0;
      };
      const int passed = static_cast<int>(std::ranges::count_if(route, is_on_path));
      const int others = static_cast<int>(route.size()) - passed;
      const bool starts_well = !path.empty() && setup_.production.ifaces[route[0]].function == path[0];
      best = std::max(best, (starts_well ? 10'000 : 1000) + 4 * (passed - others) +
                                (setup_.function_at(to.host) ? 0 : 500) +
                                (setup_.layout.hosts[to.host].attachments.size() == 1 ? 1 : 0));
    }
    return best;
  }

  bool is_judged_by_it(const FlowKey& key) {
    if (++tries_ > most_tries) return false;
    const Flow flow = flow_for(key, policy_.carries);
    if (!checker_.fits(index_, flow)) return false;
    for (std::size_t earlier = 0; earlier < index_; ++earlier) {
      ++tries_;
      if (!setup_.plan.policies[earlier].after && checker_.fits(earlier, flow)) return false;
    }
    return true;
  }

  void try_pair(const FlowTemplate& pair) {
    for (const int protocol : {IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP}) {
      FlowKey key =
          key_between(source_of(pair.key), destination_of(pair.key), static_cast<std::uint8_t>(protocol));
      for (const std::uint16_t port : protocol == IPPROTO_ICMP ? std::set{any_port} : ports_) {
        key.destination_port = port;
        const auto works_from = [&](std::uint16_t source) {
          key.source_port = source;
          return is_judged_by_it(key);
        };
        const bool works_from_any = works_from(any_port);
        if (!works_from_any && std::ranges::none_of(named_.ports, works_from)) continue;
        templates_.push_back({pair.edge, key});
        if (works_from_any) templates_.back().key.source_port = 0;
      }
    }
  }

  std::size_t index_;
  const Policy& policy_;
  const ShadowSetup& setup_;
  const PolicyChecker& checker_;
  const DrawStream& draws_;
  Named named_;
  std::set<std::uint16_t> ports_;
  std::vector<FlowTemplate> templates_;
  std::size_t tries_ = 0;  // how many times a policy has been matched against a candidate
};

}  // namespace

Flow flow_for(const FlowKey& key, std::string request) {
  Flow flow;
  flow.key = key;
  flow.first_frame =
      make_frame({{}, key, {tcp_flag::syn}, key.protocol == IPPROTO_TCP ? std::string_view() : request});
  flow.request = std::move(request);
  return flow;
}

std::vector<FlowTemplate> find_flow_templates(std::size_t policy, const ShadowSetup& setup,
                                              const PolicyChecker& checker, std::span<const FlowProfile> mix,
                                              const DrawStream& draws) {
  return TemplateFinder(policy, setup, checker, draws).find(mix);
}

}  // namespace linksmith::shadow
