// Reads a jitter distribution in the .dist format of netem.
#pragma once

#include <filesystem>
#include <memory>

#include "link/pattern/distribution.h"

namespace linksmith::inline pattern_files {

// Throws an InputError with the source location.
std::shared_ptr<const Distribution> load_distribution(const std::filesystem::path& path);

}  // namespace linksmith::inline pattern_files
