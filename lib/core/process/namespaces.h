// Moves the process into new Linux namespaces.
#pragma once

namespace linksmith::inline process {

// `kinds` are unshare() flags. An unprivileged caller first becomes root in a new user namespace. The process
// must be single-threaded. Returns false, with errno set, if the kernel refuses.
bool enter_new_namespaces(int kinds);

}  // namespace linksmith::inline process
