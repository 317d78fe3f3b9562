// Reads a Mahimahi trace file.
#pragma once

#include <filesystem>
#include <memory>

#include "link/pattern/trace.h"

namespace linksmith::inline pattern_files {

// Throws an InputError with the source location.
std::shared_ptr<const Trace> load_trace(const std::filesystem::path& path);

}  // namespace linksmith::inline pattern_files
