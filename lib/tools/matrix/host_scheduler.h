// The host scheduler runs as many labs at once on one host as it can without distorting their results.
#pragma once

#include "tools/matrix/agent_link.h"
#include "tools/matrix/coordinator.h"

namespace linksmith::matrix {

// Runs the host's `build` step, its labs and its `clean` step. If the host is lost, requeues the labs that
// were running and throws HostLost.
void run_host_scheduler(const HostPlan& host, JobQueue::JobFilter job_filter, MatrixCoordinator& coordinator);

// These steps also apply to the host of a real node. open_host() returns the host's machine facts.
std::map<std::string, std::string> open_host(AgentLink& agent, const HostPlan& host, const Plan& plan,
                                             const std::string& run_folder);
void build_on_host(AgentLink& agent, const HostPlan& host, MatrixCoordinator& coordinator);
void clean_host(AgentLink& agent, const HostPlan& host, MatrixCoordinator& coordinator);

}  // namespace linksmith::matrix
