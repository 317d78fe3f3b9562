// Types at a POSIX shell on a guest's serial port. The guest needs no agent.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline lab {

// Where a guest's files are put, and its commands run.
inline constexpr std::string_view guest_folder = "/run/linksmith";

// Text that a shell takes as one word, or as these words.
std::string shell_word(std::string_view text);
std::string shell_words(const std::vector<std::string>& words);

// Its methods throw a RunError at the deadline, at a stop signal, or if the machine ends.
class GuestShell : Immovable {
 public:
  using Listener = std::function<void(std::string_view)>;

  // Waits until no other process has the shell, interrupts what runs there, and waits for an answer.
  // `socket` stays the caller's.
  GuestShell(int socket, Duration patience);
  ~GuestShell();

  // In the guest's folder, with no input. Its output and its errors both go to `listener`. Returns its
  // status.
  int run(std::string_view script, const Listener& listener, Time deadline = never);
  // Into the guest's folder, and executable if it is so here.
  void copy(const std::filesystem::path& file, Time deadline);

 private:
  void type(std::string_view text) const;
  // Passes on what comes before `mark`. False at the deadline.
  bool read_until(const std::string& mark, Time deadline, const Listener& listener);
  // Types the line and then a mark, and waits for that.
  bool confirm(const std::string& line, Time deadline);
  // Types `before`, a piece of `bytes` as a format for printf, and `after`, until all have gone.
  void spell(std::string_view bytes, const std::string& before, const std::string& after, Time deadline);

  int socket_;
  std::string unread_;
  std::uint64_t marks_;
  bool busy_ = false;
};

}  // namespace linksmith::inline lab
