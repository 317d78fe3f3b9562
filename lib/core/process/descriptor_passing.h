// Passes file descriptors over a Unix socket (SCM_RIGHTS).
#pragma once

#include <sys/types.h>

#include <span>
#include <string_view>
#include <vector>

#include "core/descriptor.h"

namespace linksmith::inline process {

// The kernel's limit for one message (SCM_MAX_FD).
inline constexpr std::size_t max_passed_descriptors = 253;

// These return the result of sendmsg() or recvmsg(), and set errno.
ssize_t send_with_descriptors(int socket, std::string_view bytes, std::span<const Descriptor> descriptors);
// Appends the received descriptors to `descriptors`.
ssize_t receive_with_descriptors(int socket, std::span<char> bytes, std::vector<Descriptor>& descriptors);

}  // namespace linksmith::inline process
