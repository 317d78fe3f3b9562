// The system tests run in a network namespace of their own, so they cannot touch the machine's interfaces.
#pragma once

#include <string>

namespace linksmith {

// Why they could not have one; empty if they do.
const std::string& isolation_failure();

}  // namespace linksmith
