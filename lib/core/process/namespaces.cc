#include "core/process/namespaces.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>

namespace linksmith::inline process {

bool enter_new_namespaces(int kinds) {
  if (unshare(kinds) == 0) return true;
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  const auto put = [](const std::string& file, const std::string& text) {
    return (std::ofstream("/proc/self/" + file) << text << std::flush).good();
  };
  return unshare(CLONE_NEWUSER) == 0 && put("setgroups", "deny") && put("uid_map", user) &&
         put("gid_map", group) && unshare(kinds) == 0;
}

}  // namespace linksmith::inline process
