#include "runtime/lab/node_settings.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <net/if_arp.h>
#include <nftables/libnftables.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "core/descriptor.h"

namespace linksmith::inline lab {
namespace {

// Returns an errno value, or 0.
int write_sysctl(const std::string& name, std::string_view value) {
  const Descriptor file(open(sysctl_path(name).c_str(), O_WRONLY | O_CLOEXEC));
  return file.get() >= 0 && write(file.get(), value.data(), value.size()) >= 0 ? 0 : errno;
}

void require_sysctl(const std::string& name, std::string_view value) {
  const int error = write_sysctl(name, value);
  if (error == 0) return;
  throw RunError(fmt::format("cannot set {} in a namespace: {}{}", name, system_message(error),
                             error == EROFS ? "; a container must be given a writable /proc/sys" : ""));
}

}  // namespace

std::string sysctl_path(std::string name) {
  std::ranges::replace(name, '.', '/');
  return "/proc/sys/" + name;
}

std::vector<std::pair<std::string, std::string>> protocol_sysctls(bool forwards, bool ipv6) {
  std::vector<std::pair<std::string, std::string>> all{{"net.ipv4.ip_forward", forwards ? "1" : "0"}};
  for (const std::string interfaces : {"all", "default"}) {
    // Equal-cost paths can make routing asymmetric, which rp_filter would reject.
    all.emplace_back("net.ipv4.conf." + interfaces + ".rp_filter", "0");
    if (!ipv6) continue;
    all.emplace_back("net.ipv6.conf." + interfaces + ".accept_dad", "0");
    all.emplace_back("net.ipv6.conf." + interfaces + ".router_solicitations", "0");
    all.emplace_back("net.ipv6.conf." + interfaces + ".forwarding", forwards ? "1" : "0");
  }
  return all;
}

void set_up_protocols(bool forwards, bool ipv6) {
  for (const auto& [name, value] : protocol_sysctls(forwards, ipv6)) require_sysctl(name, value);
  // A kernel without IPv6 has nothing to turn off.
  if (!ipv6) write_sysctl("net.ipv6.conf.default.disable_ipv6", "1");
}

void apply_sysctl(const Sysctl& sysctl) {
  if (access(sysctl_path(sysctl.name).c_str(), F_OK) != 0)
    throw InputError(sysctl.place, "a node has no such sysctl; 'sysctl -a' in one lists those that it has");
  const int error = write_sysctl(sysctl.name, sysctl.value);
  if (error == 0) return;
  if (sysctl.name == "net.ipv4.tcp_congestion_control") {
    throw Error(
        ExitStatus::could_not_run, sysctl.place,
        fmt::format(
            "this machine does not let namespaces default to '{}'; as root, load its module and add it to "
            "net.ipv4.tcp_allowed_congestion_control, or have the program ask for it",
            sysctl.value));
  }
  throw InputError(sysctl.place,
                   error == EACCES || error == EPERM
                       ? "a node cannot set this; it belongs to the whole machine"
                       : fmt::format("the kernel refuses '{}': {}", sysctl.value, system_message(error)));
}

void allow_tcp_buffers(std::uint64_t bytes, const Node* node) {
  for (const std::string name : {"net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"}) {
    if (node != nullptr && std::ranges::count(node->sysctls, name, &Sysctl::name) != 0) continue;
    std::uint64_t least = 0;
    std::uint64_t initial = 0;
    std::uint64_t most = 0;
    if (std::ifstream(sysctl_path(name)) >> least >> initial >> most && most < bytes)
      require_sysctl(name, fmt::format("{} {} {}", least, initial, bytes));
  }
}

void forget_neighbours() {
  const Descriptor handle(checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket in a node"));
  std::vector<arpreq> entries;
  std::ifstream table("/proc/thread-self/net/arp");
  table.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  for (std::string address, unused, flags, interface;
       table >> address >> unused >> flags >> unused >> unused >> interface;) {
    if ((std::stoi(flags, nullptr, 16) & ATF_PERM) != 0) continue;
    arpreq& entry = entries.emplace_back();
    *reinterpret_cast<sockaddr_in*>(&entry.arp_pa) = {AF_INET, 0, {inet_addr(address.c_str())}, {}};
    interface.copy(entry.arp_dev, sizeof entry.arp_dev - 1);
  }
  for (arpreq& entry : entries) ioctl(handle.get(), SIOCDARP, &entry);
}

std::string nat_rules(const std::string& outside, const std::optional<IpAddress>& dmz) {
  std::string rules = fmt::format(
      "add table inet linksmith\n"
      "add chain inet linksmith outbound {{ type nat hook postrouting priority srcnat; }}\n"
      "add rule inet linksmith outbound oifname {0} masquerade\n"
      "add chain inet linksmith inbound {{ type filter hook forward priority filter; }}\n"
      "add rule inet linksmith inbound iifname {0} ct state {{ new, invalid }} ct status & dnat == 0 drop\n",
      outside);
  if (dmz) {
    rules += fmt::format(
        "add chain inet linksmith dmz {{ type nat hook prerouting priority -90; }}\n"
        "add rule inet linksmith dmz iifname {} dnat ip to {}\n",
        outside, to_text(*dmz));
  }
  return rules;
}

void masquerade(const std::string& outside, const std::optional<IpAddress>& dmz) {
  const std::unique_ptr<nft_ctx, decltype(&nft_ctx_free)> context(nft_ctx_new(NFT_CTX_DEFAULT), nft_ctx_free);
  nft_ctx_buffer_error(context.get());
  if (nft_run_cmd_from_buffer(context.get(), nat_rules(outside, dmz).c_str()) == 0) return;
  const std::string_view cause = nft_ctx_get_error_buffer(context.get());
  throw RunError(
      fmt::format("cannot make a NAT ({}); the kernel needs 'sudo modprobe -a nft_masq nft_chain_nat nft_ct'",
                  cause.substr(0, cause.find('\n'))));
}

}  // namespace linksmith::inline lab
