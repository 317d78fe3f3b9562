// The owner of a libpcap handle, for filters and capture files.
#pragma once

#include <memory>

struct pcap;
struct pcap_dumper;

namespace linksmith::inline packet {

// libpcap's maximum snap length.
inline constexpr int longest_captured_frame = 262144;

struct ClosePcap {
  void operator()(pcap* handle) const noexcept;
  void operator()(pcap_dumper* dumper) const noexcept;
};
using Pcap = std::unique_ptr<pcap, ClosePcap>;

}  // namespace linksmith::inline packet
