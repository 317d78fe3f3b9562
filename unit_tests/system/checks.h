// Runs `verify`, and picks among its checks.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "system/program.h"

namespace linksmith {

using Names = std::set<std::string>;

inline Json verification_of(const Words& arguments, int status) {
  const Outcome outcome = outcome_of(linksmith(Words{"verify", "--json", "--seed", "1"} + arguments));
  Json result = Json::parse(outcome.output, nullptr, false);
  std::string others;
  for (const Json& check : result.is_object() ? result["checks"] : Json::array())
    others += check["verdict"] == "pass" ? "" : check.dump() + '\n';
  EXPECT_EQ(outcome.status, status) << others.substr(0, 5000) << outcome.errors;
  return result;
}

// Such as "wan a->b latency"; on a LAN, with the leg to which a failure was traced.
inline std::string name_of_check(const Json& check) {
  const Json& place = check.contains("leg") ? check["leg"] : check;
  const auto part = [&](const char* key) {
    return place[key].is_null() ? "" : place[key].get<std::string>();
  };
  return (place["link"].is_null() ? "" : part("link") + ' ') + part("from") + "->" + part("to") + ' ' +
         check["test"].get<std::string>();
}

inline Names checks_that(const std::string& verdict, const Json& result) {
  Names names;
  for (const Json& check : result.at("checks")) {
    if (check["verdict"] == verdict) names.insert(name_of_check(check));
  }
  return names;
}

inline Json check_named(const std::string& name, const Json& result) {
  for (const Json& check : result.at("checks")) {
    if (name_of_check(check) == name) return check;
  }
  throw std::runtime_error("there is no check " + name);
}

}  // namespace linksmith
