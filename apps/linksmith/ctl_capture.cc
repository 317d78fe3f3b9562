// linksmith ctl capture: copies a running link's frames to a file or a pipe.
#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "core/files/output_file.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "ctl.h"
#include "network_client.h"
#include "report/console.h"
#include "runtime/control/control_client.h"

namespace linksmith {
namespace {

constexpr Usage capture_usage{
    "ctl capture", "LINK... FILE [OPTIONS]",
    "Write the frames that leave a link as nanosecond pcap, until Ctrl-C or the end of the network.\n"
    "FILE may be '-', for standard output. LINK may be a LAN, LAN/MEMBER, or a rule such as wan/paris.",
    "linksmith ctl capture wan - | wireshark -k -i -"};

}  // namespace

int ctl_capture(Arguments arguments) {
  CommandLine line(capture_usage);
  add_network_option(line);
  add_direction_options(line);
  line.flag("incoming", "the frames as they come to the link, before any effect");
  line.option("duration", "TIME", "stop after this long");
  if (!line.parse(arguments, any_number)) return 0;
  if (line.operands().size() < 2) line.refuse("give a link and a file, or '-' for standard output");
  const std::string& path = line.operands().back();
  if (path == "-" && isatty(STDOUT_FILENO) != 0)
    line.refuse("a capture is not text; pipe it into a program, or name a file");
  const std::optional<Duration> duration = line.read("duration", parse_running_time);

  RpcClient network = connect_network(line);
  if (path != "-") refuse_to_overwrite(path, inputs_of(network));
  Json params = link_params(line);
  params["link"] = std::vector(line.operands().begin(), line.operands().end() - 1);
  params["incoming"] = line.has("incoming");
  network.call("capture", params);
  const Descriptor frames = std::move(network.descriptors().at(0));
  const Descriptor output(path == "-" ? dup(STDOUT_FILENO)
                                      : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666));
  if (output.get() < 0) throw InputError({path}, "cannot write it: " + system_message(errno));
  catch_stop_signals();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  tell(fmt::format("capturing on {}", line.operands()[0]));

  copy_capture(network, frames, output, path, duration ? machine_time() + *duration : never);
  return 0;
}

}  // namespace linksmith
