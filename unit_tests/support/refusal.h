// Checks what bad input is told.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/error.h"

namespace linksmith {

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << part << "\" is not in: " << text;
}

// The message of the Error that `work` throws, which must have this status.
template <class Work>
std::string refusal(Work work, ExitStatus status = ExitStatus::bad_input) {
  try {
    work();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    return error.what();
  }
  return "(accepted)";
}

}  // namespace linksmith
