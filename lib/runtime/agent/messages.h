// The JSON encoding of the messages between `verify` and an agent; docs/external.md lists the methods. This
// header is slow to compile, so include it only from source files.
#pragma once

#include <nlohmann/json.hpp>

#include "core/rpc/protocol.h"
#include "runtime/agent/host.h"
#include "runtime/agent/socket_prober.h"

namespace linksmith::inline agent {

// The decoders throw a std::exception for malformed input. Every decoded InterfaceId has host 0.
void to_json(Json& json, const HostInterface& interface);
void from_json(const Json& json, HostInterface& interface);
void to_json(Json& json, const SocketStream& stream);
void from_json(const Json& json, SocketStream& stream);
void to_json(Json& json, const Sending& sending);
void from_json(const Json& json, Sending& sending);
void to_json(Json& json, const Receiving& receiving);
Receiving receiving_in(const Json& json, const StreamPlan& plan);

}  // namespace linksmith::inline agent
