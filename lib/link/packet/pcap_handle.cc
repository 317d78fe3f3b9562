#include "link/packet/pcap_handle.h"

#include <pcap/pcap.h>

namespace linksmith::inline packet {

void ClosePcap::operator()(pcap* handle) const noexcept { pcap_close(handle); }
void ClosePcap::operator()(pcap_dumper* dumper) const noexcept { pcap_dump_close(dumper); }

}  // namespace linksmith::inline packet
