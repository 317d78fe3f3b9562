// Virtual machines, and shadows of them.
#pragma once

#include "system/hosts.h"

namespace linksmith {

// A node's `vm`.
inline std::string guest(const std::string& keys = "memory: 160MiB") {
  return "{kernel: '" LINKSMITH_GUEST "/vmlinuz', initrd: '" LINKSMITH_GUEST "/initramfs', accel: tcg, " +
         keys + "}";
}

// A plan on the network "lab", and what it leaves.
class Shadow {
 public:
  explicit Shadow(const std::string& plan, const Words& options = {})
      : process(Words{"env", mark} + linksmith(Words{"shadow", files.write("plan.yaml", plan), "--name",
                                                     "lab", "--json", "--out", files.path("out")} +
                                               options)) {}

  Json result(int status) {
    const Outcome outcome = process.finish();
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    EXPECT_TRUE(eventually([&] { return processes_marked(mark) == 0; }));
    return Json::parse(outcome.output);
  }

  std::string failure(int status = 3) {
    const Outcome outcome = process.finish();
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    EXPECT_TRUE(eventually([&] { return processes_marked(mark) == 0; }));
    return outcome.errors;
  }

  Scratch files;
  std::string mark = "LINKSMITH_TEST=" + files.path("");
  Running process;
};

inline std::string inspection_of(const Json& result, const std::string& function) {
  for (const Json& each : result.at("functions")) {
    if (each.at("name") == function) return each.at("inspection").at("output");
  }
  throw std::runtime_error("there is no function " + function);
}

}  // namespace linksmith
