// `linksmith matrix` on a plan, and what it leaves.
#pragma once

#include "system/hosts.h"

namespace linksmith {

inline constexpr const char* udp_transfer = LINKSMITH_TRANSFER;

class MatrixRun {
 public:
  // A pause of the machine is not to invalidate it, unless the plan says how late it may be.
  Words command(const std::string& plan, const Words& options = {}, const std::string& out = "out") const {
    const std::string text = plan + (contains(plan, "max_lateness") ? "" : "\nmax_lateness: 5s");
    return linksmith(Words{"matrix", files.write("plan.yaml", text), "--json", "--out", files.path(out)} +
                     options);
  }

  static Json result_of(const Outcome& outcome, int status) {
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    return Json::parse(outcome.output);
  }

  Json run(const std::string& plan, int status, const Words& options = {},
           const std::string& out = "out") const {
    return result_of(outcome_of(command(plan, options, out)), status);
  }

  std::string file(const std::string& name) const { return content_of(files.path(name)); }

  Scratch files;
};

inline Json cell_in(const Json& result, const std::string& client, const Json& server) {
  for (const Json& cell : result.at("cells")) {
    if (cell.at("client") == client && cell.at("server") == server) return cell;
  }
  throw std::runtime_error("there is no cell " + client + ':' + server.dump());
}

inline Words cells_that(const std::string& verdict, const Json& result) {
  Words names;
  for (const Json& cell : result.at("cells")) {
    if (cell.at("verdict") == verdict)
      names.push_back(cell.at("client").get<std::string>() + ':' +
                      (cell.at("server").is_null() ? "*" : cell["server"].get<std::string>()));
  }
  return names;
}

}  // namespace linksmith
