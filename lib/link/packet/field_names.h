// The words for values of header fields. Each parser also takes a number, and throws an InputError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linksmith::inline packet {

// A number up to `most`, in decimal or as 0x and hexadecimal digits.
std::uint32_t parse_field(std::string_view text, std::uint32_t most);
// Such as ef, af41 or cs6.
std::uint8_t parse_dscp(std::string_view text);
// not-ect, ect1, ect0 or ce.
std::uint8_t parse_ecn(std::string_view text);
std::uint8_t parse_protocol(std::string_view text);

std::string dscp_text(std::uint8_t dscp);
std::string ecn_text(std::uint8_t ecn);

}  // namespace linksmith::inline packet
