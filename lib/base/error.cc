#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace linksmith {

std::string system_message(int number) { return std::generic_category().message(number); }

int checked(int result, std::string_view attempt) {
  if (result < 0) throw RunError(fmt::format("cannot {}: {}", attempt, system_message(errno)));
  return result;
}

}  // namespace linksmith
