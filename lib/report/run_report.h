// Formats the result of a run or a replay as text or JSON.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

#include "model/result/run_result.h"

namespace linksmith::inline report {

// Omits the warnings, which the caller prints to stderr.
std::string run_as_text(const RunResult& result, const Topology& topology);

std::string run_as_json(const RunResult& result, const Topology& topology,
                        std::optional<std::uint32_t> unset_mtu, std::span<const InputDigest> inputs,
                        const nlohmann::ordered_json* verification = nullptr);

}  // namespace linksmith::inline report
