#include "runtime/lab/guest_scripts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/lab/guest_shell.h"
#include "runtime/lab/node_settings.h"
#include "runtime/lab/paths.h"

namespace linksmith::inline lab {
namespace {

constexpr std::string_view start_ended = "linksmith: the start command ended with status ";

std::string sysctl_line(const std::string& name, const std::string& value) {
  return fmt::format("echo {} >{}\n", shell_word(value), shell_word(sysctl_path(name)));
}

// A guest chooses its own interface names, so $eth0, $eth1 and so on are looked up by MAC address.
std::string interface_lines(const LabPlan& plan, const Attachment& attachment) {
  std::string lines = fmt::format(
      "for i in /sys/class/net/*; do read -r a <$i/address || :; [ \"$a\" != {1:02x} ] || {0}=${{i##*/}}; "
      "done\n"
      "ip link set ${{{0}:?the guest has no driver for virtio-net}} mtu {2} up\n",
      attachment.name, fmt::join(plan.hardware_address(attachment), ":"),
      plan.mtus[attachment.direction].first);
  for (const std::string& address : attachment.address_texts())
    lines += fmt::format("ip address add {} dev ${}\n", address, attachment.name);
  return lines;
}

}  // namespace

std::string setup_script(const LabPlan& plan, std::uint32_t host, std::span<const IpRoute> routes) {
  const Layout::Host& own = plan.layout.hosts[host];
  const Node& node = *own.node_settings;
  std::string script = "set -e\n" + sysctl_line("kernel.hostname", node.name.substr(0, 64));
  for (const auto& [name, value] : protocol_sysctls(own.attachments.size() > 1, plan.layout.families > 1))
    script += sysctl_line(name, value);
  // A guest's interfaces exist already, so the `default` sysctls do not reach them.
  script += plan.layout.families > 1 ? "for i in /proc/sys/net/ipv6/conf/*; do echo 0 >$i/accept_dad; done\n"
                                     : "echo 1 2>/dev/null >/proc/sys/net/ipv6/conf/all/disable_ipv6 || :\n";
  for (const std::uint32_t index : own.attachments)
    script += interface_lines(plan, plan.layout.attachments[index]);
  script += "ip link set lo up\n";
  // The kernel may take a second to detect carrier, so wait until the bridge ports forward (state 3).
  if (plan.is_bridge(host)) {
    script +=
        "ip link add br0 type bridge\nfor i in $eth0 $eth1; do ip link set $i master br0; done\n"
        "ip link set br0 up\nuntil [ \"$(cat /sys/class/net/br0/brif/*/state | uniq)\" = 3 ]; do :; done\n";
  }
  for (const IpRoute& route : routes) {
    script +=
        fmt::format("ip route replace {}{} dev ${}\n", to_text(route.to),
                    route.via ? " via " + to_text(*route.via) : "", plan.layout.attachments[route.out].name);
  }
  for (const std::uint32_t index : own.attachments) {
    if (const Attachment& attachment = plan.layout.attachments[index]; attachment.outside)
      script += fmt::format("nft \"{}\"\n", nat_rules('$' + attachment.name, node.dmz));
  }
  for (const Sysctl& sysctl : node.sysctls) script += sysctl_line(sysctl.name, sysctl.value);
  // A bind mount avoids overwriting /etc/hosts on the guest's disk.
  return script +
         fmt::format(
             "printf %s {} >.hosts\n[ -e /etc/hosts ] || : >/etc/hosts\nmount --bind .hosts /etc/hosts\n",
             shell_word(hosts_file(plan.topology, plan.layout, host)));
}

std::string start_script(const std::vector<std::string>& command) {
  // setsid protects the command from the Ctrl-C that the next GuestShell sends.
  return fmt::format(
      "setsid sh -c '\"$@\"; echo {}$?' sh {}>/dev/ttyS0 2>&1 & until [ $(cut -d' ' -f6 /proc/$!/stat "
      "2>/dev/null || echo $!) = $! ]; do :; done",
      start_ended, shell_words(command));
}

std::optional<int> start_status_in(const std::string& log) {
  const std::size_t found = log.rfind(start_ended);
  if (found == std::string::npos || log.find('\n', found) == std::string::npos) return std::nullopt;
  return static_cast<int>(std::strtol(&log[found + start_ended.size()], nullptr, 10));
}

std::string readiness_script(const Readiness& ready) {
  std::string script = "set -e\n";
  if (ready.port) {
    script += fmt::format(
        "grep -qs ':{0:04X} [0:]* 0A' /proc/net/tcp /proc/net/tcp6 || grep -qs ': [0-9A-F]*:{0:04X} ' "
        "/proc/net/udp /proc/net/udp6\n",
        *ready.port);
  }
  return script + shell_words(ready.command);
}

}  // namespace linksmith::inline lab
