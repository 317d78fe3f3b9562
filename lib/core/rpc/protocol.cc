#include "core/rpc/protocol.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/error.h"

namespace linksmith::inline rpc {
namespace {

constexpr int parse_error = -32700;
constexpr int invalid_request = -32600;
constexpr int method_not_found = -32601;

Json failure(const Json& id, int code, std::string_view message, bool placed = false) {
  return {{"jsonrpc", "2.0"},
          {"id", id},
          {"error", {{"code", code}, {"message", message}, {"data", {{"placed", placed}}}}}};
}

Json run_method(const RpcMethod& method, const Json& given, Caller& caller) {
  const Json params = given.empty() ? Json::object() : given;
  if (!params.is_object()) throw InputError("give the params by name, in an object");
  for (const auto& entry : params.items()) {
    if (std::ranges::count(method.parameters, entry.key()) != 0) continue;
    throw InputError(fmt::format(
        "unknown parameter '{}'; the method takes {}", entry.key(),
        method.parameters.empty() ? "none" : fmt::format("{}", fmt::join(method.parameters, ", "))));
  }
  return method.run(params, caller);
}

std::optional<Json> answer_request(const Json& request, const RpcMethods& methods, Caller& caller) {
  const auto part = [&](const char* key) {
    return request.is_object() ? request.value(key, Json()) : Json();
  };
  const Json id = part("id");
  const bool valid_id = !id.is_structured() && !id.is_boolean();
  if (!valid_id || part("jsonrpc") != "2.0" || !part("method").is_string())
    return failure(valid_id ? id : Json(), invalid_request,
                   R"(a request is an object with "jsonrpc": "2.0" and a "method")");
  const std::string name = part("method");
  Json response;
  try {
    if (const auto method = methods.find(name); method != methods.end()) {
      response = {
          {"jsonrpc", "2.0"}, {"id", id}, {"result", run_method(method->second, part("params"), caller)}};
    } else {
      std::string names;
      for (const auto& known : methods) names += (names.empty() ? "" : ", ") + known.first;
      response =
          failure(id, method_not_found, fmt::format("there is no method '{}'; there are: {}", name, names));
    }
  } catch (const Error& error) {
    response = failure(id, error.status() == ExitStatus::bad_input ? rpc_invalid_params : rpc_could_not_run,
                       error.what(), error.placed());
  } catch (const std::exception& error) {
    response = failure(id, rpc_could_not_run, error.what());
  }
  return request.contains("id") ? std::optional(response) : std::nullopt;
}

}  // namespace

std::string rpc_line(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string refuse_rpc(std::string_view why) { return rpc_line(failure({}, invalid_request, why)); }

std::string answer_rpc(std::string_view message, const RpcMethods& methods, Caller& caller) {
  constexpr std::size_t largest_batch = 100;
  if (message.find_first_not_of(" \t\r\n") == std::string_view::npos) return "";
  Json parsed;
  try {
    check_json_bounds(message, message.size());
    parsed = Json::parse(message);
  } catch (const std::exception& error) {
    return rpc_line(failure({}, parse_error, std::string_view(error.what()).substr(0, 300)));
  }
  if (!parsed.is_array() || parsed.empty()) {
    const std::optional<Json> response = answer_request(parsed, methods, caller);
    return response ? rpc_line(*response) : "";
  }
  if (parsed.size() > largest_batch)
    return refuse_rpc(fmt::format("a batch has at most {} requests", largest_batch));
  Json responses = Json::array();
  for (const Json& request : parsed) {
    if (std::optional<Json> response = answer_request(request, methods, caller))
      responses.push_back(std::move(*response));
  }
  return responses.empty() ? "" : rpc_line(responses);
}

}  // namespace linksmith::inline rpc
