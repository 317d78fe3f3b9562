// JSON-RPC 2.0, with one message on each line. This is the answering side, apart from any transport.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <any>
#include "core/descriptor.h"
#include "core/json.h"

namespace linksmith::inline rpc {

// An InputError's, and any other error's.
inline constexpr int rpc_invalid_params = -32602;
inline constexpr int rpc_could_not_run = -32000;

// What a method has of its caller's connection.
struct Caller {
  std::vector<Descriptor> descriptors;  // that go with the answer
  std::any held;                        // until the connection ends
};

struct RpcMethod {
  std::vector<std::string_view> parameters;
  // Given an object with no other keys than those.
  std::function<Json(const Json& params, Caller&)> run;
};

using RpcMethods = std::map<std::string, RpcMethod, std::less<>>;

// With its line end; empty if there is nothing to answer.
std::string answer_rpc(std::string_view message, const RpcMethods& methods, Caller& caller);
// For a message that was not read to its end.
std::string refuse_rpc(std::string_view why);

// As one line, with its end.
std::string rpc_line(const Json& message);

}  // namespace linksmith::inline rpc
