// What goes to standard error: warnings, errors, and on a terminal a line of progress.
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

// A line that is rewritten in place, and gone at the end. Where there is no terminal it does nothing.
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
