// linksmith-agent: sends and receives probes on a host, for `linksmith verify --external`, and runs the
// probers and listeners of `linksmith bench`.
#include <cstdio>
#include <string_view>

#include "core/error.h"
#include "runtime/agent/service.h"

namespace {

constexpr const char* agent_help =
    "Usage: linksmith-agent\n\n"
    "Send and take in probes for 'linksmith verify --external', and run probers and listeners for "
    "'linksmith\n"
    "bench'. Those start this program on each node. It speaks JSON-RPC on standard input and output, and "
    "ends\n"
    "with its input. It needs no privilege and no library: copy it to the node.\n\n"
    "Example:\n  linksmith verify net.yaml --external --via 'ssh {node}'\n";

}  // namespace

int main(int argc, char** argv) {
  using linksmith::ExitStatus;
  const std::string_view argument = argc > 1 ? argv[1] : "";
  if (argument == "--version") return std::puts("linksmith-agent " LINKSMITH_VERSION) < 0 ? 1 : 0;
  if (argc > 1) {
    const bool asked = argument == "--help" || argument == "-h";
    static_cast<void>(std::fputs(agent_help, asked ? stdout : stderr));
    return static_cast<int>(asked ? ExitStatus::success : ExitStatus::bad_input);
  }
  try {
    linksmith::serve_as_agent();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "linksmith-agent: %s\n", error.what()));
    return static_cast<int>(ExitStatus::could_not_run);
  }
}
