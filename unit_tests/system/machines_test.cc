// Virtual machines, and their clones.
#include <sys/socket.h>

#include <csignal>

#include "core/process/descriptor_passing.h"
#include "core/rpc/registry.h"
#include "runtime/lab/guest_shell.h"
#include "system/guests.h"
#include "system/tcpdump.h"

namespace linksmith {
namespace {

// Hears a QEMU's events.
class Watcher {
 public:
  explicit Watcher(const std::string& path) : socket_(connect_to(path, std::chrono::minutes(1))) {
    send_with_descriptors(socket_.get(), R"({"execute": "qmp_capabilities"})", {});
    EXPECT_TRUE(has_heard("return", 0));
  }

  bool has_heard(const std::string& word, int flags) {
    std::array<char, 4096> block{};
    for (ssize_t size = 0; heard_.find(word) == std::string::npos &&
                           (size = recv(socket_.get(), block.data(), block.size(), flags)) > 0;)
      heard_.append(block.data(), static_cast<std::size_t>(size));
    return heard_.find(word) != std::string::npos;
  }

  void signal(int number) const {
    ucred qemu{};
    socklen_t size = sizeof qemu;
    getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &qemu, &size);
    ASSERT_GT(qemu.pid, 0);
    kill(qemu.pid, number);
  }

 private:
  Descriptor socket_;
  std::string heard_;
};

class Clones : public Isolated {
 protected:
  // Two machines that exchange numbered packets, and a host beside them.
  static std::string pair(const std::string& rate, const std::string& more_keys = "") {
    return "links: {wire: {between: [a, b], delay: 5ms}, side: {between: [b, host]}}\nnodes:\n"
           "  a: {start: numbered 10.1.1.3 " +
           rate + ", ready: {port: 9000}, vm: " + guest("memory: 256MiB") +
           "}\n"
           "  b: {start: numbered 10.1.1.2 " +
           rate + ", ready: {port: 9000}, vm: " + guest("memory: 160MiB" + more_keys) + "}\n";
  }

  static Json counts_in(const TestLab& lab, const std::string& node) {
    return Json::parse(output_of(lab.in(node, {"numbered"})));
  }

  // The packets go on, and none has been lost.
  static void expect_whole(const TestLab& lab) {
    for (const char* const node : {"a", "b"}) {
      const Json before = counts_in(lab, node);
      Json after;
      EXPECT_TRUE(eventually([&] { return (after = counts_in(lab, node))["received"] > before["received"]; }))
          << node << " had " << before << " and has " << after << "; a has " << counts_in(lab, "a")
          << " and b " << counts_in(lab, "b") << '\n'
          << output_of(lab.ctl({"stats"}));
      EXPECT_EQ((Json{after["lost"], after["inconsistent"], after["tcp_wrong_bytes"]}), (Json{0, 0, 0}))
          << node;
    }
  }

  static std::vector<std::filesystem::path> nameless_files_of(int process) {
    std::vector<std::filesystem::path> files;
    for (const auto& entry :
         std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/fd")) {
      if (std::error_code gone; read_symlink(entry, gone).filename().string().starts_with('#'))
        files.push_back(entry);
    }
    return files;
  }

  static constexpr const char* brief = "chain: [a, b]\ntraffic: mirrored\npatience: 200ms\n";
};

TEST_F(Clones, NoPacketIsLostOrComesTwiceUnlessTheyAreNotCoordinated) {
  TestLab lab(pair("1000"));
  for (const std::string keys : {"method: precopy", "method: background", "coordinate: false"}) {
    // The kernel gives userfaultfd only to the machine's own root.
    if (keys == "method: background" &&
        content_of("/proc/self/uid_map").find("4294967295") == std::string::npos)
      continue;
    ASSERT_TRUE(eventually(
        [&] { return counts_in(lab, "a")["tcp_bytes"] > 0 && counts_in(lab, "b")["tcp_bytes"] > 0; }));
    // The counts are cloned too, so each clone notes its own first.
    const Json result = Shadow(brief + ("duration: 1s\nclone: {" + keys + "}\n") +
                               "changes: {a: numbered, b: numbered}\ninspect: {a: numbered, b: numbered}")
                            .result(0);
    int wrong = 0;
    for (const Json& function : result["functions"]) {
      const Json first = Json::parse(function["change"]["output"].get<std::string>());
      const Json last = Json::parse(function["inspection"]["output"].get<std::string>());
      wrong += last["lost"].get<int>() + last["inconsistent"].get<int>();
      EXPECT_GT(last["received"], first["received"].get<int>() + 500) << keys;
      if (keys == "coordinate: false") continue;
      EXPECT_GT(last["tcp_bytes"], first["tcp_bytes"]) << keys;
      EXPECT_EQ((Json{last["tcp_timeouts"], last["tcp_wrong_bytes"]}), (Json{0, 0})) << keys;
      EXPECT_GT(function["held_s"], function["paused_s"]);
    }
    EXPECT_EQ(wrong != 0, keys == "coordinate: false") << keys << ": " << wrong;
    EXPECT_EQ(result["clone"]["copies"] != 0, keys != "coordinate: false") << keys;
    if (keys != "coordinate: false") expect_whole(lab);
  }
  EXPECT_TRUE(contains(lab.stop()["warnings"].dump(), "frames were held back"));
}

TEST_F(Clones, WhateverGoesWrongProductionGoesOnAndNothingIsLeft) {
  const Scratch files;
  std::filesystem::create_directory(files.path("small"));
  // Only the network's own process, which writes the snapshots, needs to see the small disk.
  TestLab lab(pair("100", ", args: [-qmp, 'unix:" + files.path("qmp") + ",server=on,wait=off']"), {}, "lab",
              {"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs -o size=8m small "$0" && exec "$@")",
               files.path("small")});
  const auto expect_clean = [&] {
    EXPECT_TRUE(eventually([&] { return nameless_files_of(lab.process().id()).empty(); }));
    expect_whole(lab);
  };
  EXPECT_TRUE(contains(Shadow(brief + ("clone: {directory: " + files.path("small") + "}")).failure(),
                       "cannot write its snapshot: No space left on device"));
  expect_clean();
  EXPECT_TRUE(contains(Shadow(std::string(brief) + "clone: {hold: 100us}").failure(),
                       "could not be held for over 100us"));
  expect_clean();
  EXPECT_TRUE(contains(
      Shadow(std::string(brief) +
             "duration: 1h\nchanges: {b: [sh, -c, 'setsid sh -c \"sleep 0.5; poweroff -f\" & sleep 0.2']}")
          .failure(),
      "in the shadow, b: QEMU ended"));
  expect_clean();

  Shadow waiting(std::string(brief) + "clone: {after: 1h}");
  ASSERT_TRUE(waiting.process.wait_for("watching"));
  EXPECT_TRUE(contains(Shadow(brief).failure(), "another shadow is attached"));
  const std::vector<std::filesystem::path> secrets = nameless_files_of(waiting.process.id());
  EXPECT_EQ(secrets.size(), 2U);
  for (const std::filesystem::path& file : secrets)
    EXPECT_EQ(status(file).permissions(), std::filesystem::perms{0600});
  kill(waiting.process.id(), SIGKILL);
  waiting.failure(128 + SIGKILL);
  expect_clean();

  // While the memory is saved, near its end, while the clones load, and when they run.
  for (const std::uintmax_t saved : {1U << 20U, 150U << 20U, 0U, 1U}) {
    Shadow killed(std::string(brief) + "duration: 1h");
    ASSERT_TRUE(killed.process.wait_for(saved == 1 ? "the clones are running" : "cloning"));
    EXPECT_TRUE(eventually([&] {
      const std::vector<std::filesystem::path> open = nameless_files_of(killed.process.id());
      std::uintmax_t size = 0;
      for (std::error_code gone; const std::filesystem::path& file : open) size += file_size(file, gone);
      return open.size() < 2 || (saved > 1 && size >= saved);
    }));
    kill(killed.process.id(), SIGKILL);
    killed.failure(128 + SIGKILL);
    expect_clean();
  }

  // And in a machine's pause, which lasts until its QEMU is thawed.
  EXPECT_TRUE(eventually([&] {
    Watcher watcher(files.path("qmp"));
    Shadow killed(std::string(brief) + "duration: 1h\nclone: {hold: 10s}");
    EXPECT_TRUE(watcher.has_heard("STOP", 0));
    watcher.signal(SIGSTOP);
    kill(killed.process.id(), SIGKILL);
    killed.failure(128 + SIGKILL);
    const bool was_paused = !watcher.has_heard("RESUME", MSG_DONTWAIT);
    watcher.signal(SIGCONT);
    expect_clean();
    return was_paused;
  }));
}

TEST_F(Clones, OneThatFloodsEveryPortIsNotHeardInProductionNorDoesAFrozenShadowHoldThatUp) {
  TestLab lab(pair("100"));
  const std::string file = lab.files.path("seen.pcap");
  std::vector<std::unique_ptr<Running>> captures;
  for (const std::string link : {"wire", "side"}) {
    captures.push_back(std::make_unique<Running>(lab.ctl({"capture", link, file + link, "--incoming"})));
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(file + link); }));
  }
  const std::string flood =
      "for to in 10.1.1.2 10.1.1.3 10.1.2.3 10.1.1.255 10.1.2.255; do ping -q -c 200 -i 0.001 -w 1 -s 333 "
      "$to & done; wait; cat /sys/class/net/eth*/statistics/tx_bytes";
  Shadow shadow(std::string(brief) + "duration: 1h\nchanges: {b: [sh, -c, '" + flood + "']}");
  ASSERT_TRUE(shadow.process.wait_for("the clones are running"));
  kill(shadow.process.id(), SIGSTOP);
  expect_whole(lab);
  lab.shell("b", "ping -c 1 -s 444 host; ping -c 1 -s 444 a");
  kill(shadow.process.id(), SIGCONT);
  kill(shadow.process.id(), SIGINT);
  const Json result = shadow.result(3);
  EXPECT_EQ(result["interrupted"], true);
  const std::string sent = result["functions"][1]["change"]["output"];
  EXPECT_GT(std::stoi(sent.substr(sent.rfind('\n', sent.size() - 2))), 20 * 333) << sent;
  for (const auto& capture : captures) capture->interrupt();
  for (const std::string link : {"wire", "side"}) {
    const std::string pings = output_of(tcpdump_reading({"-nr", file + link, "icmp"}));
    EXPECT_TRUE(contains(pings, "length 452"));
    EXPECT_FALSE(contains(pings, "length 341"));
  }
}

TEST_F(Clones, AMachineThatRunsAlreadyIsClonedWithItsDisk) {
  const Scratch files;
  std::filesystem::resize_file(files.write("disk,1.img", "before"), 64 * mebibyte);
  output_of({"ip", "tuntap", "add", "tap0", "mode", "tap"});
  output_of({"ip", "link", "set", "tap0", "up"});
  // Block after block gets its number, and only then does the count in memory rise.
  const std::string setup =
      "ip link set eth0 up; ip address add 10.1.1.3/24 dev eth0; mkdir /www; seq 30000 >/www/index.html; "
      "httpd -h /www; "
      "(i=0; until [ -e /stop ]; do i=$((i + 1)); echo $i | dd of=/dev/vda bs=4096 seek=$i conv=sync,fsync; "
      "done; echo $i >/count) >/dev/null 2>&1 &";
  Running machine({"qemu-system-x86_64",
                   "-display",
                   "none",
                   "-m",
                   "160",
                   "-smp",
                   "1,maxcpus=2",
                   "-global",
                   "virtio-net-device.event_idx=off",
                   "-kernel",
                   std::string(LINKSMITH_GUEST) + "/vmlinuz",
                   "-initrd",
                   std::string(LINKSMITH_GUEST) + "/initramfs",
                   "-append",
                   "console=ttyS0 quiet",
                   "-serial",
                   "stdio",
                   "-serial",
                   "unix:" + files.path("shell") + ",server=on,wait=off",
                   "-qmp",
                   "unix:" + files.path("qmp") + ",server=on,wait=off",
                   "-netdev",
                   "user,id=admin,restrict=on",
                   "-netdev",
                   "tap,id=data,ifname=tap0,script=no,downscript=no",
                   "-device",
                   "virtio-net-pci,netdev=data",
                   "-device",
                   "virtio-net-pci,netdev=admin",
                   "-drive",
                   "if=virtio,format=raw,file=" + files.path("disk,,1.img")});
  Descriptor port;
  ASSERT_TRUE(eventually(
      [&] { return (port = connect_to(files.path("shell"), std::chrono::seconds(5))).get() >= 0; }));
  ASSERT_EQ(GuestShell(port.get(), std::chrono::minutes(2))
                .run("setsid sh -c " + shell_word(setup) + "; sleep 0.5", {}),
            0);

  TestLab lab(
      "links: {wire: {between: [client, web], ports: {web: tap0}, delay: 1ms}}\nnodes:\n  web: {vm: {qmp: " +
      files.path("qmp") +
      "}}\n  client: {start: [sh, -c, 'while sleep 0.2; do curl -s web >/dev/null; done']}");
  lab.shell("client", "curl -sf --retry 20 --retry-all-errors web");
  const std::string look = files.write("look",
                                       "touch /stop; until [ -s /count ]; do sleep 0.1; done; cat /count\n"
                                       "echo 3 >/proc/sys/vm/drop_caches; head -c 16000000 /dev/vda | tr -d "
                                       "'\\0'\necho clone | dd of=/dev/vda conv=fsync 2>/dev/null");
  const Json result =
      Shadow("chain: [web]\nduration: 2s\nchanges: {web: {files: '" + look + R"(', run: sh look}}
policies:
  pages: {match: tcp port 80, path: [web], arrives: true}
  pings: {match: icmp, path: [web], arrives: true}
)")
          .result(0);
  const std::string seen = result["functions"][0]["change"]["output"];
  const int count = std::stoi(seen);
  std::string blocks = std::to_string(count) + "\nbefore";
  for (int block = 1; block <= count; ++block) blocks += std::to_string(block) + '\n';
  EXPECT_GT(count, 10);
  EXPECT_EQ(seen, blocks);
  EXPECT_TRUE(content_of(files.path("disk,1.img")).starts_with("before"));
  EXPECT_GT(result["policies"][0]["mirrored"], 0);
  EXPECT_GT(result["policies"][1]["synthetic"], 0);
  EXPECT_EQ(
      (Json{result["policies"][0]["verdict"], result["policies"][1]["verdict"], result["different_flows"]}),
      (Json{"held", "held", 0}));
  lab.shell("client", "curl -sf web");
  output_of({"ip", "link", "delete", "tap0"});
}

TEST_F(Clones, AMachineThatQemuCannotSaveIsLeftRunning) {
  TestLab lab("links: {wire: {between: [host, box]}}\nnodes:\n  box: {vm: " +
              guest("args: [-device, 'nvme,serial=1']") + "}");
  EXPECT_TRUE(
      contains(Shadow("chain: [box]").failure(),
               "production goes on. box: QEMU refuses 'migrate': State blocked by non-migratable device"));
  lab.ping("host", {"box"});
  EXPECT_TRUE(eventually([&] { return nameless_files_of(lab.process().id()).empty(); }));
}

using Machines = Isolated;

TEST_F(Machines, AreSetUpAsNamespacesAreAndTakeCommands) {
  const Scratch files;
  const std::string mark = "LINKSMITH_TEST=" + files.path("");
  std::string bytes;
  for (int i = 0; i < 3000; ++i) bytes += static_cast<char>(i);
  TestLab lab(
      "ipv6: true\nlinks: {in: {between: [client, box], mtu: 4000}, out: {between: [box, server], mtu: "
      "4000}}\nnodes:\n"
      "  box: {nat: out, sysctls: {net.ipv4.ip_default_ttl: 33}, start: [echo, \"it's $HOME\"], ready: "
      "{output: \"it's $HOME\"}, vm: " +
          guest("files: ['" + files.write("-odd name", bytes) + "']") + "}",
      {}, "lab", {"env", mark});
  EXPECT_EQ(lab.ping("client", {"-4", "-M", "do", "-s", "3900", "server"}, "ttl=", 1),
            std::vector<double>{63});
  EXPECT_EQ(lab.ping("client", {"-6", "server"}, "ttl=", 1), std::vector<double>{63});
  EXPECT_EQ(lab.ping("client", {"-4", "box"}, "ttl=", 1), std::vector<double>{33});
  EXPECT_EQ(output_of(lab.in("box", {"cat", "./-odd name"})), bytes);
  const Outcome outcome =
      outcome_of(lab.in("box", {"sh", "-c", "hostname; ping -4 -c 1 client >/dev/null && exit 7"}));
  EXPECT_EQ(std::pair(outcome.status, outcome.output), std::pair(7, std::string("box\n")));
  // One that is killed leaves its command behind, and the next interrupts that.
  Running endless(lab.in("box", {"sh", "-c", "echo begun; sleep 1000"}));
  ASSERT_TRUE(endless.wait_for("begun"));
  kill(endless.id(), SIGKILL);
  EXPECT_EQ(lab.shell("box", "echo free"), "free\n");
  const std::vector<std::filesystem::path> processes = processes_with(mark);
  const auto qemu = std::ranges::find_if(processes, [](const std::filesystem::path& process) {
    std::error_code gone;
    return read_symlink(process / "exe", gone).filename() == "qemu-system-x86_64";
  });
  ASSERT_NE(qemu, processes.end());
  EXPECT_EQ(outcome_of(lab.in("box", {"poweroff", "-f"})).status, 125);
  // It closes its serial port before it ends.
  EXPECT_TRUE(eventually([&] { return !exists(*qemu); }));
  EXPECT_TRUE(contains(lab.stop()["warnings"].dump(), "box: QEMU ended with status 0"));
}

// QEMU keeps a guest's memory barriers only if it could have a second CPU. Feature 29 is virtio's event
// index.
TEST_F(Machines, AnEmulatedOneKeepsItsBarriersAndItsNicOutlivesAMissedNotification) {
  TestLab lab("links: {wire: {between: [one, two]}}\nnodes:\n  one: {vm: " + guest() +
              "}\n  two: {vm: " + guest("memory: 160MiB, cpus: 2") + "}");
  const std::string look = "cd /sys; cat devices/system/cpu/online; cut -c 30 class/net/eth0/device/features";
  EXPECT_EQ(lab.shell("one", look), "0\n0\n");
  EXPECT_EQ(lab.shell("two", look), "0-1\n0\n");
  // ACPI has an entry for each CPU that a machine can have. Later kernels do not list the absent one as
  // possible.
  const std::string table_size = "wc -c </sys/firmware/acpi/tables/APIC";
  EXPECT_EQ(std::stoi(lab.shell("one", table_size)), std::stoi(lab.shell("two", table_size)));
}

TEST_F(Machines, OneThatCannotStartIsNamedWithTheCause) {
  const Scratch files;
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{kernel: gone}", "net.yaml:2: cannot read"},
           {guest("args: [-device, nonsense]"), "'nonsense' is not a valid device model name"},
           {guest("boot_timeout: 300ms"), "no shell has answered on its serial port within 300ms"},
           {"{qmp: socket}", "each of its links needs the port"}}) {
    const Outcome outcome = outcome_of(linksmith(
        {"run",
         files.write("net.yaml", "links: {wire: {between: [host, box]}}\nnodes: {box: {vm: " + keys + "}}"),
         "--", "true"}));
    EXPECT_EQ(outcome.status, 125);
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
}

}  // namespace
}  // namespace linksmith
