// Leaves the host's namespaces.
#pragma once

namespace linksmith::inline process {

// `kinds` are unshare()'s flags. Root needs no user namespace; anyone else becomes root of a new one. The
// process has one thread. False, with errno set, if neither is allowed.
bool enter_new_namespaces(int kinds);

}  // namespace linksmith::inline process
