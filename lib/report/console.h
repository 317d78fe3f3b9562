// Writes warnings and errors to stderr, and a progress line if stderr is a terminal.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>

#include "core/immovable.h"

namespace linksmith::inline report {

void tell(std::string_view message);
void warn(std::span<const std::string> warnings);

// Prints the error as one message, and returns its exit status.
int report_error(const std::exception& error);

// A progress line that is redrawn in place and erased on destruction. Does nothing unless stderr is a tty.
class StatusLine : Immovable {
 public:
  StatusLine();
  ~StatusLine();

  bool visible() const noexcept { return visible_; }
  void show(std::string_view text) const;

 private:
  bool visible_;
};

}  // namespace linksmith::inline report
