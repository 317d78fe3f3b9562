// Messages on a Unix socket that may carry descriptors.
#pragma once

#include <sys/types.h>

#include <span>
#include <string_view>
#include <vector>

#include "core/descriptor.h"

namespace linksmith::inline process {

// In one message; the kernel's limit.
inline constexpr std::size_t most_passed = 253;

// Both return what the system call does, with errno set.
ssize_t send_with_descriptors(int socket, std::string_view bytes, std::span<const Descriptor> descriptors);
// Adds to `descriptors`.
ssize_t receive_with_descriptors(int socket, std::span<char> bytes, std::vector<Descriptor>& descriptors);

}  // namespace linksmith::inline process
