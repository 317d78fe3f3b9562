// Runs commands in a VM guest through a POSIX shell on its serial port, so the guest needs no agent.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline lab {

// The folder in the guest that receives copied files, and in which commands run.
inline constexpr std::string_view guest_folder = "/run/linksmith";

// These quote text for a shell: as a single word, or as a list of words.
std::string shell_word(std::string_view text);
std::string shell_words(const std::vector<std::string>& words);

// Every method throws a RunError on a timeout, on a stop signal, or if the VM exits.
class GuestShell : Immovable {
 public:
  using Listener = std::function<void(std::string_view)>;

  // Locks the shell against other processes, interrupts any running command, and waits for the shell to
  // respond. The caller keeps ownership of `socket`.
  GuestShell(int socket, Duration patience);
  ~GuestShell();

  // Runs `script` in guest_folder with no stdin, and returns its exit status. `listener` receives both stdout
  // and stderr.
  int run(std::string_view script, const Listener& listener, Time deadline = never);
  // Copies a local file into guest_folder. An executable file stays executable.
  void copy(const std::filesystem::path& file, Time deadline);

 private:
  void type(std::string_view text) const;
  // Passes the output that precedes `mark` to `listener`. Returns false on a timeout.
  bool read_until(const std::string& mark, Time deadline, const Listener& listener);
  // Runs `line` followed by a command that prints a unique marker, and waits for the marker.
  bool confirm(const std::string& line, Time deadline);
  // Sends `bytes` in chunks. Each line is `before`, one chunk escaped as a printf format, and `after`.
  void send_escaped(std::string_view bytes, const std::string& before, const std::string& after,
                    Time deadline);

  int socket_;
  std::string unread_;
  std::uint64_t marks_;
  bool busy_ = false;
};

}  // namespace linksmith::inline lab
