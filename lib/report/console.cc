#include "report/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <new>

#include "core/error.h"
#include "report/table.h"

namespace linksmith::inline report {
namespace {

// Ignores write errors: a closed terminal or a full disk behind stderr must not end a run.
void put(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

// An error may quote megabytes of input. Keeps the start (the location) and the end (the cause).
std::string abridged(std::string_view message) {
  constexpr std::size_t kept = 2000;
  if (message.size() <= 3 * kept) return std::string(message);
  return fmt::format("{} ... {}", message.substr(0, kept), message.substr(message.size() - kept));
}

}  // namespace

void tell(std::string_view message) { put("linksmith: " + printable(message) + '\n'); }

void warn(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) tell("warning: " + warning);
}

int report_error(const std::exception& error) {
  const auto* const known = dynamic_cast<const Error*>(&error);
  if (known != nullptr && known->placed()) {
    put(printable(abridged(error.what())) + '\n');
  } else {
    tell(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : abridged(error.what()));
  }
  return static_cast<int>(known != nullptr ? known->status() : ExitStatus::could_not_run);
}

StatusLine::StatusLine() : visible_(isatty(STDERR_FILENO) != 0) {}

StatusLine::~StatusLine() {
  if (visible_) put("\r\x1b[K");
}

void StatusLine::show(std::string_view text) const {
  if (!visible_) return;
  winsize size{};
  const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
  put(fmt::format("\r{:.{}}\x1b[K", printable(text), columns - 1));
}

}  // namespace linksmith::inline report
