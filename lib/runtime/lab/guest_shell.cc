#include "runtime/lab/guest_shell.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "core/descriptor.h"
#include "core/draw.h"
#include "core/error.h"
#include "core/files/input_file.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"

namespace linksmith::inline lab {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view interrupt_key = "\x03";

void lock_shell(int socket, short kind) {
  const flock whole{kind, SEEK_SET, 0, 0, 0};
  while (fcntl(socket, F_SETLKW, &whole) != 0 && errno == EINTR) throw_if_stopped();
}

[[noreturn]] void give_up_on_shell() { throw RunError("its command has not ended in time"); }

}  // namespace

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += shell_word(word) + ' ';
  return line;
}

GuestShell::GuestShell(int socket, Duration patience) : socket_(socket), marks_(fresh_seed() << 24U) {
  lock_shell(socket_, F_WRLCK);
  const Time deadline = machine_time() + patience;
  // Retry, because input may be lost during boot, and Ctrl-C may discard the line that follows it.
  for (Duration wait = 200ms; machine_time() < deadline; wait = std::min<Duration>(2 * wait, 2s)) {
    type(interrupt_key);
    if (confirm("\nstty -echo -opost; PS1=; PS2=; unset HISTFILE", machine_time() + wait)) return;
  }
  throw RunError(fmt::format(
      "no shell has answered on its serial port within {}. A guest with systemd has one if its kernel is "
      "given systemd.debug_shell=ttyS1; for a machine without, write 'shell: false'",
      to_text(patience)));
}

GuestShell::~GuestShell() {
  if (busy_) send(socket_, interrupt_key.data(), 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  lock_shell(socket_, F_UNLCK);
}

// Lines are short and sent one at a time, so the socket fills only if the guest has stopped reading.
void GuestShell::type(std::string_view text) const {
  if (send(socket_, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && errno != EAGAIN)
    throw RunError("the machine has ended");
}

bool GuestShell::read_until(const std::string& mark, Time deadline, const Listener& listener) {
  while (true) {
    const std::size_t found = unread_.find(mark);
    std::size_t passed = std::min(found, unread_.size());
    for (std::size_t kept = 1; found == std::string::npos && kept <= std::min(mark.size(), unread_.size());
         ++kept) {
      if (unread_.ends_with(std::string_view(mark).substr(0, kept))) passed = unread_.size() - kept;
    }
    if (listener && passed != 0) listener(std::string_view(unread_).substr(0, passed));
    unread_.erase(0, found == std::string::npos ? passed : found + mark.size());
    if (found != std::string::npos) return true;
    throw_if_stopped();
    if (machine_time() >= deadline) return false;
    if (!await_readable(socket_, 20ms)) continue;
    std::array<char, 4096> block{};
    const ssize_t size = recv(socket_, block.data(), block.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN)) throw RunError("the machine has ended");
    unread_.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }
}

// The empty quotes keep the terminal's echo of the command from matching the marker.
bool GuestShell::confirm(const std::string& line, Time deadline) {
  type(fmt::format("{}; printf @''{:x}@\n", line, ++marks_));
  return read_until(fmt::format("@{:x}@", marks_), deadline, {});
}

void GuestShell::send_escaped(std::string_view bytes, const std::string& before, const std::string& after,
                              Time deadline) {
  constexpr std::size_t longest_piece = 700;  // a shell's line editor may be limited to 1024 bytes
  while (!bytes.empty()) {
    std::string piece;
    for (; !bytes.empty() && piece.size() < longest_piece; bytes.remove_prefix(1)) {
      const auto c = static_cast<unsigned char>(bytes[0]);
      const bool is_plain = !piece.empty() && c >= ' ' && c <= '~' && c != '\'' && c != '\\' && c != '%';
      piece += is_plain ? std::string(1, bytes[0]) : fmt::format("\\{:03o}", c);
    }
    if (!confirm(fmt::format("{}'{}'{}", before, piece, after), deadline)) give_up_on_shell();
  }
}

int GuestShell::run(std::string_view script, const Listener& listener, Time deadline) {
  if (!confirm(fmt::format("s=; [ -d {0} ] || mkdir -p {0}; cd {0}", guest_folder), deadline))
    give_up_on_shell();
  send_escaped(script, "s=$s", "", deadline);
  const std::uint64_t mark = ++marks_;
  type(fmt::format("printf @''{0:x}@; (eval \"$(printf \"$s\")\") </dev/null 2>&1; printf @''{0:x}@$?@\n",
                   mark));
  busy_ = true;
  std::string status;
  if (!read_until(fmt::format("@{:x}@", mark), deadline, {}) ||
      !read_until(fmt::format("@{:x}@", mark), deadline, listener) ||
      !read_until("@", deadline, [&](std::string_view digits) { status += digits; }))
    give_up_on_shell();
  busy_ = false;
  return static_cast<int>(std::strtol(status.c_str(), nullptr, 10));
}

void GuestShell::copy(const std::filesystem::path& file, Time deadline) {
  constexpr std::size_t largest = 256 * kibibyte;  // this much takes several seconds over a serial port
  const std::string bytes = read_input(file, largest);
  std::string complaint;
  const auto must = [&](const std::string& script) {
    if (run(script, [&](std::string_view text) { complaint += text; }, deadline) != 0)
      throw RunError(fmt::format("cannot copy {} into it: {}", file.string(), complaint));
  };
  must(": >.copy");
  send_escaped(bytes, "printf ", " >>.copy", deadline);
  must(fmt::format("[ $(wc -c <.copy) = {} ] && chmod {} .copy && mv .copy {}", bytes.size(),
                   access(file.c_str(), X_OK) == 0 ? 755 : 644, shell_word("./" + file.filename().string())));
}

}  // namespace linksmith::inline lab
