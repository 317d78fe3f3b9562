#include "clone/snapshot.h"

#include <sys/socket.h>

#include "base/descriptor_passing.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith {
namespace {

// As much of QEMU as a snapshot talks to. Its migration has sent all but the last page at once, and fails
// there.
class FailingQemu {
 public:
  FailingQemu() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    thread_ = std::jthread([this, own = Descriptor(ends[0])] { serve(own); });
    qmp.emplace(Descriptor(ends[1]));
  }

  // Those that changed something, in their order.
  std::vector<std::string> commands() {
    qmp.reset();
    thread_.join();
    return commands_;
  }

 private:
  Json answer(const std::string& command, const Json& arguments) {
    if (!command.starts_with("query-") && !command.starts_with("x-") && command != "qmp_capabilities")
      commands_.push_back(
          command + (arguments.contains("downtime-limit") ? ' ' + arguments["downtime-limit"].dump() : ""));
    if (command == "migrate") migration_ = "active";
    if (command == "stop" && migration_ == "active") migration_ = "failed";
    if (command == "migrate_cancel" && migration_ == "active") migration_ = "cancelled";
    if (command == "query-status") return {{"running", true}, {"status", "running"}};
    if (command == "query-migrate-parameters") return {{"max-bandwidth", 1}, {"downtime-limit", 300}};
    if (command != "query-migrate") return Json::array();
    return {{"status", migration_},
            {"error-desc", "a device broke"},
            {"ram", {{"transferred", 0}, {"remaining", 4096}, {"page-size", 4096}}}};
  }

  void serve(const Descriptor& socket) {
    std::array<char, 4096> line{};
    std::vector<Descriptor> passed;
    for (ssize_t size = 0; (size = receive_with_descriptors(socket.get(), line, passed)) > 0;
         passed.clear()) {
      const Json request = Json::parse(line.begin(), line.begin() + size);
      send_with_descriptors(
          socket.get(),
          Json{{"id", request["id"]}, {"return", answer(request["execute"], request["arguments"])}}.dump() +
              '\n',
          {});
    }
  }

  std::string migration_ = "none";
  std::vector<std::string> commands_;
  std::jthread thread_;

 public:
  std::optional<Qmp> qmp;
};

TEST(Snapshot, OneThatFailsInThePauseLeavesTheMachineRunningAndItsSettingsAsTheyWere) {
  const Scratch folder;
  FailingQemu qemu;
  {
    Snapshot snapshot(qemu.qmp.value(), SnapshotMethod::precopy, std::chrono::minutes(1), [] {});
    snapshot.copy_disks({}, {});
    snapshot.copy_memory(secret_file(folder.path("")));
    snapshot.settle();
    snapshot.pause();
    EXPECT_EQ(refusal([&] { snapshot.save_and_resume(); }, ExitStatus::could_not_run),
              "its snapshot failed: a device broke");
  }
  EXPECT_EQ(qemu.commands(),
            (std::vector<std::string>{"migrate-set-capabilities", "migrate-set-parameters 0", "getfd",
                                      "migrate", "stop", "migrate_cancel", "cont", "migrate-set-capabilities",
                                      "migrate-set-parameters 300"}));
}

}  // namespace
}  // namespace linksmith
