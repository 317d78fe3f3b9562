// What a lab types at a guest's shell, to do there what it does in a namespace.
#pragma once

#include <optional>
#include <string>

#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// Its name, addresses, routes, /etc/hosts, sysctls and NAT.
std::string setup_script(const LabPlan& plan, std::uint32_t host, std::span<const IpRoute> routes);

// Leaves the command running, with its output on the first serial port, which is the node's log.
std::string start_script(const std::vector<std::string>& command);
// How that command ended, if the log says that it has.
std::optional<int> start_status_in(const std::string& log);

// Succeeds once the port is listened on and the command succeeds, as far as these are given.
std::string readiness_script(const Readiness& ready);

}  // namespace linksmith::inline lab
