#include "runtime/control/control_params.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/spelling.h"
#include "model/yaml_format/action_reader.h"

namespace linksmith::inline control {

std::optional<std::string> text_param(const Json& params, const char* name) {
  if (!params.contains(name)) return std::nullopt;
  if (!params[name].is_string()) throw InputError(fmt::format("'{}' must be a string", name));
  return params[name];
}

std::string required_param(const Json& params, const char* name) {
  if (std::optional<std::string> text = text_param(params, name)) return *text;
  throw InputError(fmt::format("the parameter '{}' is missing", name));
}

bool switch_param(const Json& params, const char* name, bool usual) {
  if (params.contains(name) && !params[name].is_boolean())
    throw InputError(fmt::format("'{}' must be true or false", name));
  return params.value(name, usual);
}

std::vector<std::string> list_param(const Json& params, const char* name) {
  const Json given = params.value(name, Json::array());
  std::vector<std::string> texts;
  for (const Json& item : given.is_array() ? given : Json::array({given}))
    texts.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return texts;
}

std::optional<std::string> names_param(const Json& params) {
  if (!params.contains("link") || !params["link"].is_array()) return text_param(params, "link");
  std::string names;
  for (const Json& name : params["link"])
    names += (names.empty() ? "" : ",") + required_param({{"link", name}}, "link");
  return names;
}

std::string required_names(const Json& params) {
  const std::optional<std::string> names = names_param(params);
  return names ? *names : required_param(params, "link");
}

Action::Sides sides_param(const Json& params) {
  return parse_sides(text_param(params, "direction").value_or("both"));
}

// JSON is valid YAML, so a value that is not a string is passed on as its JSON text.
std::vector<LinkFlag> keys_param(const Json& params) {
  if (!params.contains("set") || !params["set"].is_object() || params["set"].empty())
    throw InputError(R"(say what to change, as in "set": {"delay": "80ms"})");
  const std::vector<std::string_view> known = key_names_with({"patterns", "flows", "match", "bypass"});
  std::vector<LinkFlag> flags;
  for (const auto& [key, value] : params["set"].items()) {
    if (std::ranges::count(known, key) == 0)
      throw InputError(fmt::format("unknown key '{}'{}", key, suggestion(key, known, "nearest valid key")));
    const bool many = key == "patterns" || key == "flows";
    LinkFlag& flag = flags.emplace_back(LinkFlag{"--" + key.substr(0, key.size() - (many ? 1 : 0)), key, {}});
    std::ranges::replace(flag.flag, '_', '-');
    for (const Json& item : many&& value.is_array() ? value : Json::array({value}))
      flag.values.push_back(item.is_string() ? item.get<std::string>()
                            : item.is_null() ? "none"
                                             : item.dump());
  }
  return flags;
}

}  // namespace linksmith::inline control
