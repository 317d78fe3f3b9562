// The server side of JSON-RPC 2.0, with one message per line. It is independent of the transport.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.h"
#include "core/json.h"

namespace linksmith::inline rpc {

// The error codes for an InputError and for any other error.
inline constexpr int rpc_invalid_params = -32602;
inline constexpr int rpc_could_not_run = -32000;

// The per-connection state that a method can use.
struct Caller {
  std::vector<Descriptor> descriptors;  // sent with the response
  std::any held;                        // kept until the connection closes
};

struct RpcMethod {
  std::vector<std::string_view> parameters;
  // `params` is an object whose keys are all among `parameters`.
  std::function<Json(const Json& params, Caller&)> run;
};

using RpcMethods = std::map<std::string, RpcMethod, std::less<>>;

// Handles a message, and returns the response with its newline; empty if no response is due.
std::string answer_rpc(std::string_view message, const RpcMethods& methods, Caller& caller);
// The error response for a message that could not be read in full.
std::string refuse_rpc(std::string_view why);

// Serialises a message as one line, with a newline.
std::string rpc_line(const Json& message);

}  // namespace linksmith::inline rpc
