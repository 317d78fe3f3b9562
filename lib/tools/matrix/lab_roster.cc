#include "tools/matrix/lab_roster.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/draw.h"
#include "core/spelling.h"
#include "tools/matrix/command_values.h"

namespace linksmith::matrix {
namespace {

// Each member's peers are the next `count` members on a shuffled ring. So each is a server as often as it is
// a client, and the conditions are mixed.
void choose_neighbours(std::vector<LabRoster::Member>& members, std::size_t count, std::uint64_t seed) {
  std::vector<std::size_t> ring(members.size());
  std::iota(ring.begin(), ring.end(), 0);
  const DrawStream draws(seed, {"swarm"});
  for (std::size_t i = 1; i < ring.size(); ++i) std::swap(ring[i], ring[draws.below(i + 1, i)]);
  for (std::size_t i = 0; i < ring.size(); ++i) {
    for (std::size_t step = 1; step <= count; ++step)
      members[ring[i]].peers.push_back(ring[(i + step) % ring.size()]);
  }
}

}  // namespace

// Some CI artifact stores reject ':' in a file name, and '#' would start a fragment in a URL.
std::filesystem::path LabSpec::folder() const {
  std::string own = name;
  std::ranges::replace_if(own, [](char c) { return c == ':' || c == '#'; }, ',');
  return "runs/" + own;
}

std::vector<LabSpec> lab_specs_of(const Plan& plan) {
  constexpr std::uint64_t most_runs = 200'000;
  const std::size_t pairs =
      plan.only.empty() ? plan.conditions.size() * plan.conditions.size() : plan.only.size();
  const std::size_t flows = plan.shape == Shape::pairwise ? pairs : LabRoster(plan, {"", 0, 1}).flows.size();
  if (flows * plan.repeat > most_runs)
    throw InputError({plan.source.path},
                     fmt::format("{} flows, {} times each, are over {} runs; repeat them less often", flows,
                                 plan.repeat, most_runs));
  std::vector<LabSpec> all;
  const auto add = [&](const std::string& name, std::size_t client, std::size_t server) {
    for (std::uint64_t repeat = 1; repeat <= plan.repeat; ++repeat)
      all.push_back({plan.repeat == 1 ? name : fmt::format("{}#{}", name, repeat),
                     plan.seed.value_or(0) + repeat - 1, repeat, client, server});
  };
  if (plan.shape != Shape::pairwise) add(std::string(name_of(plan.shape, shape_names)), 0, 0);
  for (std::size_t client = 0; plan.shape == Shape::pairwise && client < plan.conditions.size(); ++client) {
    for (std::size_t server = 0; server < plan.conditions.size(); ++server) {
      if (plan.only.empty() || plan.only.contains({client, server}))
        add(plan.conditions[client].name + ':' + plan.conditions[server].name, client, server);
    }
  }
  return all;
}

double likely_seconds(const Plan& plan, std::size_t client, std::size_t server) {
  double round_trip = 0;
  double sending = 0;
  double loss = 0;
  for (const std::size_t index : {client, server}) {
    for (const Shaping& side : plan.conditions[index].sides) {
      round_trip += to_seconds(side.delay);
      loss += side.loss.mean();
      if (const BitRate rate = side.nominal_rate(); rate.limited())
        sending = std::max(sending, 8 * static_cast<double>(plan.bytes.value_or(mebibyte)) /
                                        static_cast<double>(rate.bits_per_second));
    }
  }
  return sending + round_trip * (10 + 100 * loss);
}

LabRoster::LabRoster(const Plan& plan, const LabSpec& lab_spec) {
  if (plan.shape == Shape::pairwise) {
    members = {{"client", lab_spec.client, false, {1}}, {"server", lab_spec.server, true, {0}}};
    flows = {{lab_spec.name, 0, 1}};
    return;
  }
  for (std::size_t i = 0; i < plan.peers; ++i) {
    const std::size_t condition = i % plan.conditions.size();
    members.push_back({fmt::format("{}-{}", plan.conditions[condition].name, i + 1), condition, true});
  }
  if (plan.shape == Shape::swarm) choose_neighbours(members, plan.neighbours, lab_spec.seed);
  for (std::size_t i = 1; plan.shape == Shape::chain && i < members.size(); ++i) {
    members[i].peers.push_back(i - 1);
    members[i - 1].peers.push_back(i);
  }
  const auto add = [&](std::size_t client, std::optional<std::size_t> server) {
    flows.push_back({fmt::format("{}:{}{}", members[client].name, server ? members[*server].name : "*",
                                 plan.repeat == 1 ? "" : fmt::format("#{}", lab_spec.repeat)),
                     client, server});
  };
  if (!uses_placeholder(plan.hosts[0].setting.client, "server")) {
    for (std::size_t i = 0; i < members.size(); ++i) add(i, std::nullopt);
  } else if (plan.shape == Shape::chain) {
    for (std::size_t i = 1; i < members.size(); ++i) add(i, i - 1);
  } else {
    for (std::size_t neighbour = 0; neighbour < plan.neighbours; ++neighbour) {
      for (std::size_t i = 0; i < members.size(); ++i) add(i, members[i].peers[neighbour]);
    }
  }
  std::ranges::stable_sort(flows, std::greater(), [&](const Flow& flow) {
    return likely_seconds(plan, members[flow.client].condition,
                          members[flow.server.value_or(flow.client)].condition);
  });
}

std::vector<std::string> LabRoster::real_hosts(const Plan& plan) const {
  std::vector<std::string> hosts;
  for (const Member& member : members) {
    if (const std::string& host = plan.conditions[member.condition].host; !host.empty())
      hosts.push_back(host);
  }
  return hosts;
}

}  // namespace linksmith::matrix
