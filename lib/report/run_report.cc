#include "report/run_report.h"

#include <fmt/format.h>

#include "base/units.h"
#include "report/json.h"
#include "report/table.h"

namespace linksmith {
namespace {

std::string drops_text(const Accounts& accounts) {
  std::vector<std::string> reasons;
  for (std::size_t i = 0; i < drop_names.size(); ++i) {
    if (accounts.drops[i] != 0) reasons.push_back(fmt::format("{} {}", drop_names[i], accounts.drops[i]));
  }
  return reasons.empty() ? "0" : fmt::format("{} ({})", accounts.dropped(), fmt::join(reasons, ", "));
}

Json json_of(const DirectionResult& direction) {
  const Accounts& accounts = direction.accounts;
  Json dropped;
  for (std::size_t i = 0; i < drop_names.size(); ++i) dropped[std::string(drop_names[i])] = accounts.drops[i];
  const Lateness& late = direction.lateness;
  Json json = json_of(direction.name);
  json.update(
      {{"received", accounts.received},
       {"duplicated", accounts.duplicated},
       {"sent", accounts.sent},
       {"sent_bytes", accounts.sent_bytes},
       {"dropped", dropped},
       {"in_flight", accounts.in_flight},
       {"lateness_ns", {{"p50", late.p50.count()}, {"p99", late.p99.count()}, {"max", late.max.count()}}}});
  return json;
}

}  // namespace

std::string run_as_text(const RunResult& result, const Topology& topology) {
  Table table({"link", "direction", "received", "sent", "dropped", "in flight", "late p50", "p99", "max"}, 2);
  const auto time = [](Duration duration) { return rounded_time(to_seconds(duration)); };
  for (const auto& [name, accounts, late] : result.directions) {
    table.add({name.link, name.from + "->" + name.to, std::to_string(accounts.received),
               std::to_string(accounts.sent), drops_text(accounts), std::to_string(accounts.in_flight),
               time(late.p50), time(late.p99), time(late.max)});
  }
  return fmt::format("{}\nForwarded for {} with seed {}. {}\n", table.text(), time(result.duration),
                     topology.seed.value_or(0),
                     result.valid ? "The run is valid." : "The run is NOT valid: see the warnings.");
}

std::string run_as_json(const RunResult& result, const Topology& topology,
                        std::optional<std::uint32_t> unset_mtu, std::span<const InputDigest> inputs) {
  Json json = {{"version", json_version},
               {"seed", or_null(topology.seed)},
               {"valid", result.valid},
               {"warnings", result.warnings},
               {"duration_s", to_seconds(result.duration)},
               {"directions", Json::array()},
               {"memory",
                {{"budget_bytes", result.memory.budget},
                 {"peak_bytes", result.memory.peak},
                 {"mbufs_lost", result.memory.mbufs_lost}}}};
  for (const DirectionResult& direction : result.directions) json["directions"].push_back(json_of(direction));
  json.update(provenance(topology, unset_mtu, inputs));
  return json_text(json);
}

}  // namespace linksmith
