// Debian ships fmt only as a shared library, and the agent is static. This file is compiled so that it keeps
// a copy of each function in fmt's headers.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
