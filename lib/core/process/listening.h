// Detects a listening server from /proc, in the calling thread's network namespace. A test connection is not
// an option, because a server may accept only one.
#pragma once

#include <cstdint>
#include <optional>

namespace linksmith::inline process {

// Whether a TCP or UDP socket listens on `port`. Without a port, any TCP or UDP socket in use counts.
bool something_listens(std::optional<std::uint16_t> port);

}  // namespace linksmith::inline process
