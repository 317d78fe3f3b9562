// What an agent and the verifier send each other. docs/external.md has the methods. A heavy header: include
// it only from source files.
#pragma once

#include <nlohmann/json.hpp>

#include "core/rpc/protocol.h"
#include "runtime/agent/host.h"
#include "runtime/agent/socket_prober.h"

namespace linksmith::inline agent {

// These throw a std::exception for what is not of the right form. Posts are of station 0.
void to_json(Json& json, const HostInterface& interface);
void from_json(const Json& json, HostInterface& interface);
void to_json(Json& json, const SocketStream& stream);
void from_json(const Json& json, SocketStream& stream);
void to_json(Json& json, const Sending& sending);
void from_json(const Json& json, Sending& sending);
void to_json(Json& json, const Receiving& receiving);
Receiving receiving_in(const Json& json, const StreamPlan& plan);

}  // namespace linksmith::inline agent
