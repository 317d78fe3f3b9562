// Reads the parameters of the control methods. Each function throws an InputError for a malformed value.
#pragma once

#include <optional>

#include "core/rpc/protocol.h"
#include "model/reader.h"

namespace linksmith::inline control {

std::optional<std::string> text_param(const Json& params, const char* name);
std::string required_param(const Json& params, const char* name);
bool switch_param(const Json& params, const char* name, bool usual = false);
// A list of strings or numbers, or one of them; empty if the parameter is absent.
std::vector<std::string> list_param(const Json& params, const char* name);
// The parameter `link`, which may be a list, in the form that Targets::select() takes.
std::optional<std::string> names_param(const Json& params);
std::string required_names(const Json& params);
// Reads the `direction` parameter.
Action::Sides sides_param(const Json& params);
// Reads the `set` parameter.
std::vector<LinkFlag> keys_param(const Json& params);

}  // namespace linksmith::inline control
