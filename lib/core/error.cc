#include "core/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace linksmith::inline core {

std::string system_message(int number) { return std::generic_category().message(number); }

int checked(int result, std::string_view attempt) {
  if (result < 0) throw RunError(fmt::format("cannot {}: {}", attempt, system_message(errno)));
  return result;
}

}  // namespace linksmith::inline core
