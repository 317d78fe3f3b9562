// The parts that every JSON result shares. A heavy header: include it only from source files.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

#include "core/json.h"
#include "model/result/run_result.h"

namespace linksmith::inline report {

inline constexpr int json_version = 1;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const DirectionName& name);
Json json_of(const Lateness& lateness);
// Those that are not at their defaults, as text.
Json json_of_keys(const Conditions& keys);
// What a result and the figures of a running network have in common.
Json json_of_totals(const RunResult& result, std::optional<std::uint64_t> seed);
// The effective network. `unset_mtu` stands in where a link has none.
Json json_of(const Topology& topology, std::optional<std::uint32_t> unset_mtu);

// Where a result came from: its `program`, `kernel` and `inputs`.
Json json_of_origin(std::span<const InputDigest> inputs);
// With its `topology`, what is needed to repeat a result, besides its seed.
Json provenance(const Topology& topology, std::optional<std::uint32_t> unset_mtu,
                std::span<const InputDigest> inputs);

// Indented, and with a line end.
std::string json_text(const Json& document);
std::string json_line(const Json& document);

}  // namespace linksmith::inline report
