// The path and the SHA-256 of a file that a result depends on.
#pragma once

#include <filesystem>
#include <string>

namespace linksmith::inline core {

struct InputDigest {
  std::filesystem::path path;
  std::string sha256;
};

}  // namespace linksmith::inline core
