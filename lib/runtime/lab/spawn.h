// How a lab's first process starts the others, and what it can say of them from their logs.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>

#include "core/descriptor.h"
#include "model/topology/node.h"

namespace linksmith::inline lab {

// A child in a session of its own, whose output and errors are added to `output`. `become` must replace the
// process, or else throw; that is then thrown here as an Error with the node's place.
pid_t spawn_program(const Node& node, const std::filesystem::path& output,
                    const std::function<void()>& become);
// The same for one that ends with the result of `work`. What that throws goes to `output`.
pid_t spawn_work(const std::filesystem::path& output, const std::function<int()>& work);

// Only its end, if it is long.
std::string log_text(const std::filesystem::path& log, std::streamoff most);
// Such as "; its log, a.log, ends: no such file".
std::string last_words_in(const std::filesystem::path& log);

}  // namespace linksmith::inline lab
