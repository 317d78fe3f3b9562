#include "tools/shadow/clone/disk_copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/draw.h"
#include "core/machine.h"

namespace linksmith::shadow::inline clone {

std::vector<Disk> disks_of(Qmp& qmp) {
  std::vector<Disk> disks;
  for (const Json& block : qmp.call("query-block")) {
    if (!block.contains("inserted")) continue;
    const Json& medium = block["inserted"];
    disks.push_back(
        {medium.at("node-name"), !block.value("device", "").empty(), medium.at("image").at("virtual-size")});
  }
  return disks;
}

DiskCopies::~DiskCopies() {
  try {
    for (const std::string& name : names_) {
      qmp_.attempt("block-job-cancel", {{"device", name}, {"force", true}});
      for (const Time end = machine_time() + std::chrono::seconds(20); machine_time() < end;) {
        qmp_.attempt("job-dismiss", {{"id", name}});
        if (qmp_.attempt("blockdev-del", {{"node-name", name}})) break;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
    }
  } catch (const std::exception&) {
    // QEMU has exited, and its jobs with it.
  }
}

void DiskCopies::start(const Disk& disk, const Descriptor& file) {
  const std::string name = fmt::format("linksmith-{:x}", fresh_seed());
  const Json set = qmp_.call("add-fd", Json::object(), &file).at("fdset-id");
  const std::optional<Json> added = qmp_.attempt("blockdev-add", {{"node-name", name},
                                                                  {"driver", "file"},
                                                                  {"filename", "/dev/fdset/" + set.dump()},
                                                                  {"locking", "off"},
                                                                  {"discard", "unmap"},
                                                                  {"detect-zeroes", "unmap"},
                                                                  {"cache", {{"no-flush", true}}}});
  qmp_.call("remove-fd", {{"fdset-id", set}});
  if (!added) throw RunError("QEMU does not take a file for the copy of a disk");
  names_.push_back(name);
  qmp_.call(
      "blockdev-mirror",
      {{"job-id", name}, {"device", disk.node}, {"target", name}, {"sync", "full"}, {"auto-dismiss", false}});
}

// When a mirror job that has caught up is cancelled without force, it first completes the copy.
void DiskCopies::finish() {
  if (!are_close()) throw RunError("the copy of a disk has fallen behind");
  for (const std::string& name : names_) qmp_.call("block-job-cancel", {{"device", name}});
}

bool DiskCopies::all_are(std::string_view status) {
  if (names_.empty()) return true;
  std::size_t count = 0;
  for (const Json& job : qmp_.call("query-jobs")) {
    if (std::ranges::count(names_, job.value("id", "")) == 0) continue;
    if (job.contains("error")) throw RunError("cannot copy a disk: " + job.value("error", ""));
    if (job.value("status", "") == status) ++count;
  }
  return count == names_.size();
}

}  // namespace linksmith::shadow::inline clone
