#include "tools/shadow/clone/snapshot.h"

#include <poll.h>
#include <sys/socket.h>

#include "core/process/descriptor_passing.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith::shadow {
namespace {

// As much of QEMU as a snapshot talks to. `answer` gives null for what it leaves to the defaults.
class FakeQemu {
 public:
  explicit FakeQemu(std::function<Json(const std::string& command, const Descriptor& stream)> answer)
      : answer_(std::move(answer)) {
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
    if (command == "migrate_cancel" && migration_ == "active") migration_ = "cancelled";
    if (command == "migrate_cancel") stream_ = {};
    Json own = answer_(command, stream_);
    if (command == "query-migrate" && !own.contains("status")) own["status"] = migration_;
    if (command == "query-status") return {{"running", true}, {"status", "running"}};
    if (command == "query-migrate-parameters") return {{"max-bandwidth", 1}, {"downtime-limit", 300}};
    return own.is_null() ? Json::array() : own;
  }

  void serve(const Descriptor& socket) {
    std::array<char, 4096> line{};
    std::vector<Descriptor> passed;
    for (ssize_t size = 0; (size = receive_with_descriptors(socket.get(), line, passed)) > 0;
         passed.clear()) {
      if (!passed.empty()) stream_ = std::move(passed[0]);
      const Json request = Json::parse(line.begin(), line.begin() + size);
      const Json result = answer(request["execute"], request.value("arguments", Json::object()));
      send_with_descriptors(socket.get(), Json{{"id", request["id"]}, {"return", result}}.dump() + '\n', {});
    }
  }

  std::function<Json(const std::string&, const Descriptor&)> answer_;
  std::string migration_ = "none";
  Descriptor stream_;
  std::vector<std::string> commands_;
  std::jthread thread_;

 public:
  std::optional<Qmp> qmp;
};

Json memory_figures(std::int64_t transferred, std::int64_t pages_left) {
  return {{"ram", {{"transferred", transferred}, {"remaining", pages_left * 4096}, {"page-size", 4096}}}};
}

TEST(Snapshot, CopiesNearlyAllMemoryAheadThoughQemuRunsInFitsAndItsFiguresAreStale) {
  constexpr std::int64_t pages = 20'000;
  constexpr std::int64_t page_bytes = 100;
  const Scratch folder;
  std::atomic<std::int64_t> written = 0;
  int queries = 0;
  FakeQemu qemu([&](const std::string& command, const Descriptor& stream) -> Json {
    if (command != "query-migrate" || stream.get() < 0) return nullptr;
    Json figures = memory_figures(written, pages - (written + page_bytes - 1) / page_bytes);
    const std::string block(1000, 'x');
    pollfd room{stream.get(), POLLOUT, 0};
    for (const bool runs = ++queries % 3 == 0; runs && poll(&room, 1, 2) == 1;)
      written += std::max<ssize_t>(send(stream.get(), block.data(), block.size(), MSG_DONTWAIT), 0);
    return figures;
  });
  Snapshot snapshot(qemu.qmp.value(), SnapshotMethod::precopy, std::chrono::minutes(1), [] {});
  snapshot.copy_memory(private_temp_file(folder.path("")));
  // The smallest socket may hold the 9 bytes of each of 768 empty pages.
  EXPECT_GT(written / page_bytes, pages - 1000);
  EXPECT_LT(written / page_bytes, pages);
}

TEST(ReceiveQueues, AreSettledOnlyIfQemuHadRoomForMoreThanItTook) {
  // Two looks at the next buffer and the end of those that QEMU knows of, and the end in the guest's ring.
  struct Case {
    std::array<std::array<int, 2>, 2> looks;
    int given;
    bool settled;
  };
  for (const Case& each : std::vector<Case>{{{{{100, 300}, {103, 300}}}, 300, true},
                                            {{{{65534, 200}, {1, 200}}}, 200, true},
                                            {{{{100, 300}, {150, 300}}}, 300, false},
                                            {{{{100, 103}, {103, 300}}}, 300, false},
                                            {{{{100, 100}, {100, 100}}}, 100, false},
                                            {{{{100, 100}, {100, 100}}}, 300, true}}) {
    std::size_t looks = 0;
    FakeQemu qemu([&](const std::string& command, const Descriptor&) -> Json {
      if (command == "x-query-virtio") return Json::array({{{"name", "virtio-net"}, {"path", "nic"}}});
      if (command == "x-query-virtio-status") return {{"started", true}, {"vhost-started", false}};
      if (command == "x-query-virtio-queue-element") return {{"avail", {{"idx", each.given}}}};
      if (command != "x-query-virtio-queue-status") return nullptr;
      const auto [next, end] = each.looks.at(looks++);
      return {{"last-avail-idx", next}, {"shadow-avail-idx", end}};
    });
    ReceiveQueues queues(qemu.qmp.value());
    queues.are_settled();
    EXPECT_EQ(queues.are_settled(), each.settled) << Json(each.looks) << each.given;
  }
}

TEST(Snapshot, OneThatFailsInThePauseLeavesTheMachineRunningAndItsSettingsAsTheyWere) {
  const Scratch folder;
  // It has sent all but the last page at once, and fails there.
  FakeQemu qemu([stopped = false](const std::string& command, const Descriptor&) mutable -> Json {
    stopped = stopped || command == "stop";
    if (command != "query-migrate") return nullptr;
    return stopped ? Json{{"status", "failed"}, {"error-desc", "a device broke"}} : memory_figures(0, 1);
  });
  {
    Snapshot snapshot(qemu.qmp.value(), SnapshotMethod::precopy, std::chrono::minutes(1), [] {});
    snapshot.copy_disks({}, {});
    snapshot.copy_memory(private_temp_file(folder.path("")));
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
}  // namespace linksmith::shadow
