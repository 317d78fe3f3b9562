// Shell scripts that configure a VM guest in the same way that the lab configures a namespace.
#pragma once

#include <optional>
#include <string>

#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// Sets the guest's host name, addresses, routes, /etc/hosts, sysctls and NAT.
std::string setup_script(const LabPlan& plan, std::uint32_t host, std::span<const IpRoute> routes);

// Starts the command in the background. Its output goes to the first serial port, which is the node's log.
std::string start_script(const std::vector<std::string>& command);
// The start command's exit status, if the log shows that the command has exited.
std::optional<int> start_status_in(const std::string& log);

// The script succeeds if `ready`'s port is open and its command succeeds. Either may be absent.
std::string readiness_script(const Readiness& ready);

}  // namespace linksmith::inline lab
