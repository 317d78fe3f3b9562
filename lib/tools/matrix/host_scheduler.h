// Keeps one host as busy with labs as it can honestly be.
#pragma once

#include "tools/matrix/agent_link.h"
#include "tools/matrix/campaign.h"

namespace linksmith::matrix {

// From its build to its clean-up. Throws a HostLost, and has then put its labs back.
void work_on(const HostPlan& host, JobQueue::Taker taker, Campaign& campaign);

// The parts of that which a real node's host has too. The first returns its machine's facts.
std::map<std::string, std::string> open_host(AgentLink& agent, const HostPlan& host, const Plan& plan,
                                             const std::string& run_folder);
void build_on_host(AgentLink& agent, const HostPlan& host, Campaign& campaign);
void clean_host(AgentLink& agent, const HostPlan& host, Campaign& campaign);

}  // namespace linksmith::matrix
