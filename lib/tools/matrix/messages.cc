// Serialises LabConfig and LabOutcome as JSON. Both ends run the same version of linksmith, but outcomes are
// also stored for --resume, so a change to them needs a new version in progress.cc.
#include <nlohmann/json.hpp>

#include "tools/matrix/lab_config.h"
#include "tools/matrix/outcome.h"

namespace linksmith::matrix {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramConfig, name, words, is_server, flow, records, delay)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RealHostConfig, host, agent_commands, directory, needs_directory,
                                   outer_address, near_address, work, prepare)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeConfig, name, address, link, hosts, environment, programs, real)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PairConfig, name, client, server, client_program, server_program,
                                   in_detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabConfig, name, folder, work, nodes, programs, flows, prepare,
                                   environment, is_paced, timeout, step_timeout, ready_port, ready_output,
                                   ready_timeout, must_be_ready, server_statuses, max_output, max_processes,
                                   max_lateness, lacks_rate, is_roomy, clock_shift_ns)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramEnd, ending, status, seconds, listened, last_words, output, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MinMeanMax, count, least, mean, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DirectionStats, packets, delivered, delivered_bytes, payload_bytes, drops,
                                   delay, most_queued, has_tcp, round_trip, most_in_flight, retransmissions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Curve, kind, name, step, points)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlowOutcome, client, server, ways, records, curves, events, event_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabOutcome, flows, unprepared, spoiled, starved, lateness_p99,
                                   lateness_max, record_count, warnings)

std::string encode(const LabConfig& config) {
  try {
    return nlohmann::json(config).dump();
  } catch (const nlohmann::json::type_error&) {
    throw InputError("a command, a value or a path is not UTF-8; save the plan as UTF-8");
  }
}

LabConfig decode_lab_config(const std::string& text) { return nlohmann::json::parse(text); }

std::string encode(const LabOutcome& outcome) {
  return nlohmann::json(outcome).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

LabOutcome decode_outcome(const std::string& text) { return nlohmann::json::parse(text); }

}  // namespace linksmith::matrix
