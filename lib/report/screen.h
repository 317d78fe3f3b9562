// Full-screen terminal output and key input for `linksmith top`.
#pragma once

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "core/machine.h"
#include "core/stop_signal.h"

namespace linksmith::inline report {

// While it exists, the terminal shows its alternate screen and delivers key presses unbuffered, without echo.
class Screen : Immovable {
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

// Waits for `time`. Returns false on 'q' or EOF from the descriptor `keys`, or on a stop signal.
inline bool pause_for(Duration time, int keys) {
  for (const Time end = machine_time() + time; stop_signal() == 0 && machine_time() < end;) {
    char key = 0;
    if (await_readable(keys, std::chrono::milliseconds(20)) && (read(keys, &key, 1) != 1 || key == 'q'))
      return false;
  }
  return stop_signal() == 0;
}

}  // namespace linksmith::inline report
