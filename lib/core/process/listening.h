// Whether a server is there, from the kernel's tables for the thread's network namespace. Trying it would not
// do, since a server may answer only one connection.
#pragma once

#include <cstdint>
#include <optional>

namespace linksmith::inline process {

// By TCP or UDP. Without a port, any socket of theirs that has one counts.
bool something_listens(std::optional<std::uint16_t> port);

}  // namespace linksmith::inline process
