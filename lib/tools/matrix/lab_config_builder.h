// Builds a lab process's LabConfig from the plan, the lab's roster and its topology.
#pragma once

#include "tools/matrix/lab_config.h"
#include "tools/matrix/lab_roster.h"

namespace linksmith::matrix {

// How many of a cell's runs keep their plots, events and output even if they pass.
inline constexpr std::size_t flows_in_detail = 3;

// `work` is the lab's temporary folder on `host`. In a lab with many pairs, the clients start more slowly for
// each earlier invalid attempt (`attempts`). Throws an InputError if the commands are too large.
LabConfig lab_config_of(const Plan& plan, const LabSpec& lab_spec, const LabRoster& roster,
                        const Topology& topology, const HostPlan& host, const std::string& work,
                        unsigned attempts);

// The working directory of a host's commands. The default, the plan's folder, may not exist on a remote host.
std::string directory_on(const HostPlan& host, const Plan& plan);

}  // namespace linksmith::matrix
