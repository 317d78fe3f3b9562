#include "link/packet/checksum.h"

#include <netinet/in.h>

#include <cstring>

namespace linksmith::inline packet {
namespace {

std::uint16_t fold(std::uint64_t sum) noexcept {
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  return static_cast<std::uint16_t>(sum);
}

}  // namespace

std::uint16_t ones_complement_sum(Bytes bytes, std::uint64_t carried) noexcept {
  // The sum does not depend on byte order or word size, so use native 32-bit words, which vectorises.
  std::uint64_t sum = 0;
  const std::size_t whole = bytes.size() / 4 * 4;
  for (std::size_t at = 0; at < whole; at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[at], 4);
    sum += word;
  }
  std::uint32_t rest = 0;
  if (whole < bytes.size()) std::memcpy(&rest, &bytes[whole], bytes.size() - whole);
  return fold(ntohs(fold(sum + rest)) + carried);
}

}  // namespace linksmith::inline packet
