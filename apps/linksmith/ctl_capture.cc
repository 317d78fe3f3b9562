// linksmith ctl capture: copies a running link's frames to a file or a pipe.
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/machine.h"
#include "base/output_file.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "console.h"
#include "ctl.h"
#include "network_client.h"

namespace linksmith {
namespace {

constexpr Usage capture_usage{
    "ctl capture", "LINK FILE [OPTIONS]",
    "Write the frames that leave a link as nanosecond pcap, until Ctrl-C or the end of the network.\n"
    "FILE may be '-', for standard output. LINK may be a LAN, or LAN/MEMBER.",
    "linksmith ctl capture wan - | wireshark -k -i -"};

// False once nothing reads it.
bool write_all(int output, std::span<const char> bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t size = write(output, bytes.data(), bytes.size());
    if (size < 0 && errno == EPIPE) return false;
    // A reader that has stalled must not keep the user from ending this.
    if (size < 0 && errno == EINTR) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(checked(static_cast<int>(size), "write to " + name)));
  }
  return true;
}

}  // namespace

int ctl_capture(Arguments arguments) {
  CommandLine line(capture_usage);
  add_network_option(line);
  add_direction_options(line);
  line.flag("incoming", "the frames as they come to the link, before any effect");
  line.option("duration", "TIME", "stop after this long");
  if (!line.parse(arguments, 2)) return 0;
  if (line.operands().size() != 2) line.refuse("give a link and a file, or '-' for standard output");
  const std::string& path = line.operands()[1];
  if (path == "-" && isatty(STDOUT_FILENO) != 0)
    line.refuse("a capture is not text; pipe it into a program, or name a file");
  const std::optional<Duration> duration = line.read("duration", parse_running_time);

  RpcClient network = connect_network(line);
  if (path != "-") refuse_to_overwrite(path, inputs_of(network));
  Json params = link_params(line);
  params["incoming"] = line.has("incoming");
  network.call("capture", params);
  const Descriptor frames = std::move(network.descriptors().at(0));
  const Descriptor output(path == "-" ? dup(STDOUT_FILENO)
                                      : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666));
  if (output.get() < 0) throw InputError({path}, "cannot write it: " + system_message(errno));
  catch_stop_signals();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  tell(fmt::format("capturing on {}", line.operands()[0]));

  const Time end = duration ? machine_time() + *duration : never;
  std::uint64_t lost = 0;
  Time next_check{};
  std::vector<char> block(64 * kibibyte);
  for (bool going = true;;) {
    const Time now = machine_time();
    if (const bool ends = stop_signal() != 0 || now >= end; going && (ends || now >= next_check)) {
      next_check = now + std::chrono::milliseconds(250);
      going = !ends;
      try {
        lost = network.call("captured", {{"end", ends}}).at("lost");
      } catch (const RunError&) {
        going = false;  // the network has stopped, and the pipe has the rest
      }
    }
    std::array<pollfd, 2> ends{{{frames.get(), POLLIN, 0}, {output.get(), 0, 0}}};
    if (poll(ends.data(), ends.size(), 50) <= 0) continue;
    const ssize_t size = ends[1].revents != 0 ? 0 : read(frames.get(), block.data(), block.size());
    if (size <= 0 || !write_all(output.get(), std::span(block).first(static_cast<std::size_t>(size)), path))
      break;
  }
  if (lost != 0)
    throw RunError(fmt::format("the capture lacks {} frames, which came faster than they were read", lost));
  return 0;
}

}  // namespace linksmith
