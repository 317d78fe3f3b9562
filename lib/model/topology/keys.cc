#include "model/topology/keys.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/ranges.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::inline topology {
namespace {

constexpr auto run_key_table = std::to_array<RunKey>({
    {"seed", "NUMBER", "repeat the random decisions of a run (default: drawn and printed)",
     [](Topology& t, std::string_view text, const Place&) { t.seed = parse_count(text); },
     [](const Topology& t) { return t.seed ? std::to_string(*t.seed) : ""; }},
    {"memory", "SIZE", "for packets in flight (default: what the links need)",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.memory = {read_size(text, 64 * kibibyte, 32 * gibibyte, "it runs from 64KiB to 32GiB"),
                             place};
     },
     [](const Topology& t) {
       return t.dataplane.memory ? fmt::format("{}B", t.dataplane.memory->value) : "";
     }},
    {"cores", "LIST", "the CPUs to use, such as 2,4-5; the workers take the last",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.cores = {read_cores(text), place};
     },
     [](const Topology& t) {
       return t.dataplane.cores ? fmt::format("{}", fmt::join(t.dataplane.cores->value, ",")) : "";
     },
     [](const std::vector<std::string>& items) { return fmt::format("{}", fmt::join(items, ",")); }},
    {"workers", "NUMBER",
     "the threads that carry the links (default: as many as are of use, with a CPU left over)",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.workers = {parse_worker(text), place};
     },
     [](const Topology& t) { return t.dataplane.workers ? std::to_string(t.dataplane.workers->value) : ""; }},
    {"queues", "NUMBER",
     "queues at each port, over which a direction spreads to several workers (default: by the rate for NICs, "
     "else 1)",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.queues = {parse_worker(text), place};
     },
     [](const Topology& t) { return t.dataplane.queues ? std::to_string(t.dataplane.queues->value) : ""; }},
    {"eal", "\"ARGS\"", "more arguments for DPDK's EAL",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.eal = {split_words(text), place};
     },
     [](const Topology& t) { return t.dataplane.eal ? join_words(t.dataplane.eal->value) : ""; }, join_words},
});

}  // namespace

std::vector<unsigned> read_cores(std::string_view text) {
  std::vector<unsigned> cores;
  for (const Range& range : parse_ranges(text)) {
    if (range.last >= CPU_SETSIZE) throw InputError(fmt::format("there is no CPU {}", range.last));
    for (auto cpu = static_cast<unsigned>(range.first); cpu <= range.last; ++cpu) {
      if (std::ranges::count(cores, cpu) != 0) throw InputError(fmt::format("CPU {} is listed twice", cpu));
      cores.push_back(cpu);
    }
  }
  return cores;
}

std::uint32_t parse_worker(std::string_view text) {
  return static_cast<std::uint32_t>(parse_count_within(text, 1, most_workers));
}

Change change_to(const Conditions& values) {
  Change change{values};
  for (const effects::Descriptor& effect : effects::all()) change.keys.push_back(effect.key());
  return change;
}

std::span<const RunKey> run_keys() { return run_key_table; }

}  // namespace linksmith::inline topology
