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
Json json_of(const PortAbilities& abilities);
// The link keys that differ from their defaults, with their values as text.
Json json_of_keys(const Conditions& keys);
// The rate of a direction's trunk in bit/s, or null.
Json json_of_trunk(const Conditions& keys);
// The fields that a final result and the live statistics have in common.
Json json_of_totals(const RunResult& result, std::optional<std::uint64_t> seed);
// The topology with all defaults resolved. `unset_mtu` is reported for links that set no MTU.
Json json_of(const Topology& topology, std::optional<std::uint32_t> unset_mtu);

// Where a result came from: its `program`, `kernel` and `inputs`.
Json json_of_origin(std::span<const InputDigest> inputs);
// json_of_origin() plus the `topology`: everything but the seed that is needed to reproduce a result.
Json provenance(const Topology& topology, std::optional<std::uint32_t> unset_mtu,
                std::span<const InputDigest> inputs);

// json_text() is indented and ends with a newline; json_line() is compact and has no newline.
std::string json_text(const Json& document);
std::string json_line(const Json& document);

}  // namespace linksmith::inline report
