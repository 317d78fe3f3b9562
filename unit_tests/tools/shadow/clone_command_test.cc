#include "tools/shadow/clone/clone_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/parameter_list.h"
#include "support/refusal.h"

namespace linksmith::shadow {
namespace {

// Without what every clone has.
std::string rewritten(const std::string& options, const std::vector<std::string>& netdevs = {},
                      const std::vector<Disk>& disks = {}) {
  const std::string all = fmt::format(
      "{}", fmt::join(clone_command({split_words("qemu " + options), netdevs, disks}).qemu.words, " "));
  const std::string common_end = "-incoming defer";
  return all.substr(std::min(all.find(common_end) + common_end.size() + 1, all.size()));
}

std::string disk_at(int descriptor) {
  return "driver=raw,file.driver=file,file.locking=off,cache.no-flush=on,file.filename=/proc/self/fd/" +
         std::to_string(descriptor);
}

TEST(CloneCommand, KeepsTheHardwareAndDropsEveryWayOut) {
  EXPECT_EQ(
      rewritten(
          "-nodefaults --machine q35 -m 1G -daemonize -pidfile a.pid -qmp unix:q,server=on -vnc :1 -mem-path "
          "/huge "
          "-chardev socket,id=agent,path=/run/agent -device virtserialport,chardev=agent -parallel /dev/lp0 "
          "-object memory-backend-file,id=ram,size=1G,mem-path=/dev/shm/a,share=on -object "
          "filter-mirror,id=f,outdev=x"),
      "-nodefaults -machine q35 -m 1G -chardev null,id=agent -device virtserialport,chardev=agent -parallel "
      "null "
      "-object memory-backend-ram,id=ram,size=1G");
}

TEST(CloneCommand, SilencesSoundAndKeepsTheUserOfTheShadow) {
  EXPECT_EQ(rewritten("-nodefaults -run-with user=qemu,chroot=/srv -audiodev pa,id=out,server=/run/pulse "
                      "-device AC97,audiodev=out -audio driver=alsa,model=hda"),
            "-nodefaults -audiodev none,id=out -device AC97,audiodev=out -audio none,model=hda");
}

TEST(CloneCommand, GivesEachLinkItsTapAndTheOtherBackEndsOnesThatLeadNowhere) {
  const std::string options =
      "-nodefaults -netdev bridge,id=admin,br=br0 -netdev tap,id=out,ifname=tap1,vhost=on "
      R"(-netdev '{\"type\":\"tap\",\"id\":\"in\",\"ifname\":\"tap0\"}' -device e1000,netdev=out,mac=02:00:00:00:00:01)";
  EXPECT_EQ(rewritten(options, {"tap0", "out"}),
            "-nodefaults -netdev tap,fd=7,id=admin -netdev tap,fd=6,id=out -netdev tap,fd=5,id=in -device "
            "e1000,netdev=out,mac=02:00:00:00:00:01");
  const CloneCommand clone = clone_command({split_words("qemu " + options), {"tap0", "out"}, {}});
  EXPECT_EQ(clone.qemu.spare_taps, 1U);
  EXPECT_EQ(clone.hardware_addresses, (std::vector<std::string>{"", "02:00:00:00:00:01"}));
  EXPECT_EQ(rewritten("-nodefaults -netdev vhost-user,id=a,chardev=c -nic tap,model=e1000,script=up",
                      {"net_vhost0", "veth1"}),
            "-nodefaults -netdev tap,fd=5,id=a -nic tap,fd=6,model=e1000");
  EXPECT_EQ(rewritten("-nodefaults -nic user,hostfwd=tcp::22-:22,restrict=off"),
            "-nodefaults -nic user,restrict=on");
  EXPECT_TRUE(
      contains(refusal([&] { rewritten(options, {"veth0", "veth1"}); }), "list their ids as 'netdevs'"));
}

TEST(CloneCommand, PutsACopyInThePlaceOfEveryDisk) {
  EXPECT_EQ(rewritten("-nodefaults -blockdev driver=qcow2,node-name=top,file.filename=t -drive "
                      "if=none,id=profile,media=cdrom "
                      "-drive file=a,,b.qcow2,if=virtio,format=qcow2,cache=none -cdrom c.iso d.img",
                      {}, {{"#1", true, 1}, {"#2", true, 1}, {"#3", true, 1}, {"top", false, 1}}),
            "-blockdev node-name=top," + disk_at(8) +
                " -nodefaults -drive if=none,id=profile,media=cdrom -drive " + disk_at(5) +
                ",if=virtio -drive " + disk_at(6) + ",index=2,media=cdrom -drive " + disk_at(7) +
                ",index=0,media=disk");
}

TEST(CloneCommand, TheShellIsOnTheSecondSerialPortOrTheOnlyOne) {
  EXPECT_EQ(rewritten("-serial file:log -serial telnet::4444,server -serial pty"),
            "-serial stdio -serial chardev:linksmith-shell -serial null");
  EXPECT_EQ(rewritten("-nographic"), "-serial chardev:linksmith-shell");
  EXPECT_EQ(rewritten("-nodefaults -device isa-serial,chardev=c"),
            "-nodefaults -device driver=isa-serial,chardev=linksmith-shell");
}

TEST(CloneCommand, RefusesWhatItCannotCutOffFromTheHost) {
  for (const std::string option : {"-device vfio-pci", "-device vhost-vsock-pci", "-virtfs", "-net",
                                   "-readconfig", "-object colo-compare"})
    EXPECT_TRUE(contains(
        refusal([&] { rewritten(option + (option.find(' ') == std::string::npos ? " x" : ",id=x")); }),
        "'" + option + "'"));
}

}  // namespace
}  // namespace linksmith::shadow
