// linksmith top: watches a running network.
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/machine.h"
#include "base/pinned.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "commands.h"
#include "network_client.h"
#include "report/json.h"

namespace linksmith {
namespace {

constexpr Usage top_usage{
    "top", "[OPTIONS]",
    "Show each direction's rate, queue, drops by reason and lateness, until q or Ctrl-C. Rates and\n"
    "lateness are those of the last second or two. Where the output is not a terminal, it is shown once.",
    "linksmith top --interval 500ms"};

// The terminal's other screen, with keys read as they are pressed.
class Screen : Pinned {
 public:
  Screen() : has_keys_(tcgetattr(STDIN_FILENO, &modes_) == 0) {
    termios raw = modes_;
    raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    put("\x1b[?1049h");
  }

  ~Screen() {
    put("\x1b[?1049l");
    if (has_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &modes_);
  }

  static winsize size() {
    winsize found{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &found) == 0 && found.ws_row != 0 && found.ws_col != 0
               ? found
               : winsize{24, 80, 0, 0};
  }

  static void show(const std::string& text) { put("\x1b[H\x1b[J" + text); }
  int keys() const noexcept { return has_keys_ ? STDIN_FILENO : -1; }

 private:
  static void put(const std::string& text) noexcept {
    static_cast<void>(std::fputs(text.c_str(), stdout));
    static_cast<void>(std::fflush(stdout));
  }

  termios modes_{};
  bool has_keys_;
};

// False if the user has had enough.
bool pause_for(Duration time, int keys) {
  for (const Time end = machine_time() + time; stop_signal() == 0 && machine_time() < end;) {
    pollfd input{keys, POLLIN, 0};
    char key = 0;
    if (poll(&input, 1, 20) > 0 && (read(keys, &key, 1) != 1 || key == 'q')) return false;
  }
  return stop_signal() == 0;
}

}  // namespace

int top_command(Arguments arguments) {
  CommandLine line(top_usage);
  add_network_option(line);
  line.option("interval", "TIME", "between updates (default: 1s)");
  line.option("count", "NUMBER", "print this many tables, one after the other, and end");
  line.flag("json", "print the figures once, as JSON");
  if (!line.parse(arguments, 0)) return 0;
  const auto parse_interval = [](std::string_view text) {
    return parse_duration_within(text, std::chrono::milliseconds(50), std::chrono::hours(24));
  };
  const Duration interval = line.read("interval", parse_interval).value_or(std::chrono::seconds(1));
  const std::optional<std::uint64_t> count = line.read("count", parse_positive_count);
  if (line.has("json") && count > 1U)
    line.refuse("--json prints one document, so --count cannot ask for more");
  RpcClient network = connect_network(line);
  if (line.has("json")) return fmt::print("{}", json_text(network.call("stats", Json::object()))), 0;
  catch_stop_signals();
  if (count || isatty(STDOUT_FILENO) == 0) {
    for (std::uint64_t shown = 0; shown < count.value_or(1) && (shown == 0 || pause_for(interval, -1));
         ++shown) {
      fmt::print("{}{}", shown == 0 ? "" : "\n",
                 stats_as_text(network.call("stats", Json::object()), SIZE_MAX, Screen::size().ws_col));
      checked(std::fflush(stdout), "write to standard output");
    }
    return 0;
  }
  const Screen screen;
  do {
    Screen::show(
        stats_as_text(network.call("stats", Json::object()), Screen::size().ws_row, Screen::size().ws_col));
  } while (pause_for(interval, screen.keys()));
  return 0;
}

}  // namespace linksmith
