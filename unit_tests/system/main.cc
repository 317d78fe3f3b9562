#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "core/error.h"
#include "support/scratch.h"
#include "system/isolation.h"

namespace linksmith {
namespace {

std::string isolate() {
  if (unshare(CLONE_NEWNET) == 0) return "";
  const uid_t user = geteuid();
  const gid_t group = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
    return "this test needs root or user namespaces, to make a network namespace: " + system_message(errno);
  }
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << "0 " + std::to_string(user) + " 1";
  std::ofstream("/proc/self/gid_map") << "0 " + std::to_string(group) + " 1";
  return geteuid() == 0 ? "" : "this test needs root, or the right to be root in a user namespace";
}

}  // namespace

const std::string& isolation_failure() {
  static const std::string failure = isolate();
  return failure;
}

}  // namespace linksmith

// NOLINTNEXTLINE(bugprone-exception-escape): without a scratch folder, no test can run
int main(int argc, char** argv) {
  linksmith::isolation_failure();
  // ethtool is there, and an ordinary user's PATH lacks it.
  const char* const path = std::getenv("PATH");
  setenv("PATH", (std::string(path == nullptr ? "/usr/bin" : path) + ":/usr/sbin").c_str(), 1);
  // The user's own networks are none of the tests' business.
  const linksmith::Scratch runtime;
  setenv("LINKSMITH_RUNTIME_DIR", runtime.path("run").c_str(), 1);
  unsetenv("LINKSMITH_SOCKET");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
