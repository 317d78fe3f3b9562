#include "packet/filter.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <pcap/pcap.h>

#include "base/error.h"
#include "base/reading.h"
#include "packet/capture_file.h"

namespace linksmith {

Filter::Filter(std::string_view text) : text_(trimmed(text)) {
  if (text_.empty()) throw InputError("the filter is empty; write none, default or a libpcap expression");
  if (const std::string word = lowered(text_); word == "default" || word == "none") {
    kind_ = word == "none" ? Kind::nothing : Kind::discovery;
    text_ = word;
    return;
  }
  const Pcap compiler(pcap_open_dead(DLT_EN10MB, longest_captured_frame));
  const std::shared_ptr<bpf_program> program(new bpf_program{}, [](bpf_program* compiled) {
    pcap_freecode(compiled);
    delete compiled;
  });
  if (pcap_compile(compiler.get(), program.get(), text_.c_str(), 1, PCAP_NETMASK_UNKNOWN) != 0) {
    throw InputError(fmt::format("'{}' is not a libpcap filter: {}", text_, pcap_geterr(compiler.get())));
  }
  program_ = program;
}

bool Filter::is_discovery(Bytes frame) noexcept {
  const NetworkLayer network = find_network_layer(frame);
  if (network.type != ether_type::ipv6) return network.type == ether_type::arp;
  const std::optional<TransportLayer> transport = find_transport_layer(frame, network);
  if (!transport || transport->protocol != IPPROTO_ICMPV6 || transport->offset >= frame.size()) return false;
  // 130-132 and 143 are multicast listener discovery; 133-137 are router and neighbour discovery.
  const std::uint8_t type = frame[transport->offset];
  return (type >= 130 && type <= 137) || type == 143;
}

bool Filter::run_program(Bytes frame, std::uint32_t length) const noexcept {
  return bpf_filter(program_->bf_insns, frame.data(), length, static_cast<unsigned>(frame.size())) != 0;
}

}  // namespace linksmith
