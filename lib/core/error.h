// Errors that end a command with one message, and the exit status that goes with each kind.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace linksmith::inline core {

enum class ExitStatus { success = 0, check_failed = 1, bad_input = 2, could_not_run = 3 };

// The source location of user input, for error messages: "net.yaml:12", "net.yaml" or "--rate".
struct Place {
  std::string text;
};

// A value with its source location, for errors that are detected after parsing.
template <class Value>
struct Placed {
  Value value;
  Place place;
};

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Error(ExitStatus status, const Place& place, const std::string& message)
      : std::runtime_error(place.text + ": " + message), status_(status), placed_(true) {}

  // Rebuilds an error that another process threw.
  static Error relayed(ExitStatus status, const std::string& message, bool placed) {
    Error error(status, message);
    error.placed_ = placed;
    return error;
  }

  ExitStatus status() const noexcept { return status_; }
  bool placed() const noexcept { return placed_; }

 private:
  ExitStatus status_;
  bool placed_ = false;
};

// The user's file or command line is wrong.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
  InputError(const Place& place, const std::string& message) : Error(ExitStatus::bad_input, place, message) {}
};

// The input is fine, but this machine cannot do it now.
class RunError : public Error {
 public:
  explicit RunError(const std::string& message) : Error(ExitStatus::could_not_run, message) {}
};

// Runs `work`, and puts `place` in front of any Error that it throws.
template <class Work>
decltype(auto) at_place(const Place& place, Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.status(), place, error.what());
  }
}

// The strerror() text for an errno value.
std::string system_message(int number);

// Returns a system call's result, or throws a RunError "cannot ATTEMPT: cause" if it is negative.
int checked(int result, std::string_view attempt);

}  // namespace linksmith::inline core
