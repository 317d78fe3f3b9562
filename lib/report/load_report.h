// Formats the result of `linksmith load` as text or JSON.
#pragma once

#include <span>
#include <string>

#include "io/traffic/load.h"

namespace linksmith::inline report {

std::string load_as_text(const LoadResult& result, const LoadPlan& plan);
std::string load_as_json(const LoadResult& result, const LoadPlan& plan, std::span<const std::string> ports);

}  // namespace linksmith::inline report
