#include "runtime/lab/node_entry.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>

#include "core/error.h"

namespace linksmith::inline lab {
namespace {

bool is_same_file(const Descriptor& a, const Descriptor& b) {
  struct stat first{};
  struct stat second{};
  return fstat(a.get(), &first) == 0 && fstat(b.get(), &second) == 0 && first.st_ino == second.st_ino;
}

// An nsswitch.conf that resolves hosts only from /etc/hosts. The host's resolvers do not know the lab's
// names, or might answer first.
std::string name_services() {
  std::string text = "hosts: files\n";
  std::ifstream given("/etc/nsswitch.conf");
  for (std::string line; std::getline(given, line);) text += line.starts_with("hosts") ? "" : line + '\n';
  return text;
}

// The files are created in a tmpfs that is briefly mounted over /sys, which exists on every machine. So
// nothing is written to disk or left behind.
void replace_name_files(const std::string& hosts) {
  const std::string services = name_services();
  checked(mount("linksmith", "/sys", "tmpfs", 0, nullptr), "make the node's /etc/hosts");
  for (const auto& [path, text] : {std::pair{"/sys/hosts", hosts}, {"/sys/services", services}})
    checked(std::ofstream(path) << text << std::flush ? 0 : -1, "make the node's /etc/hosts");
  checked(mount("/sys/hosts", "/etc/hosts", nullptr, MS_BIND, nullptr), "give the node its own /etc/hosts");
  // These two paths may not exist, so errors are ignored.
  mount("/sys/services", "/etc/nsswitch.conf", nullptr, MS_BIND, nullptr);
  mount("linksmith", "/var/run/nscd", "tmpfs", 0, nullptr);
  checked(umount2("/sys", MNT_DETACH), "make the node's /etc/hosts");
}

}  // namespace

Descriptor open_namespace(const std::string& kind) {
  const std::string path = "/proc/thread-self/ns/" + kind;
  return Descriptor(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), "open " + path));
}

void join_lab(const std::vector<Descriptor>& namespaces) {
  if ((is_same_file(namespaces.at(0), open_namespace("user")) ||
       setns(namespaces[0].get(), CLONE_NEWUSER) == 0) &&
      setns(namespaces.at(1).get(), CLONE_NEWPID) == 0)
    return;
  throw RunError("cannot enter the lab: " + system_message(errno) +
                 "; run this as the user who started it, and not from within another lab");
}

void enter_node(int network_namespace, const std::string& name, const std::string& hosts) {
  checked(setns(network_namespace, CLONE_NEWNET), "enter the node's network");
  checked(unshare(CLONE_NEWNS | CLONE_NEWUTS), "make the node's own view of the files");
  checked(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keep the node's mounts to itself");
  checked(sethostname(name.data(), std::min<std::size_t>(name.size(), HOST_NAME_MAX)), "name the node");
  replace_name_files(hosts);
  // These mounts fail in a container that masks parts of /proc or /sys. The node then sees the host's.
  mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
  mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr);
  setenv("LINKSMITH_NODE", name.c_str(), 1);
}

}  // namespace linksmith::inline lab
