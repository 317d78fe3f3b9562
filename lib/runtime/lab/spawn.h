// Starts the child processes of a lab's init process, and quotes their logs for error messages.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>

#include "core/descriptor.h"
#include "model/topology/node.h"

namespace linksmith::inline lab {

// Forks a child in a new session, with stdout and stderr appended to `output`. `become` must exec or throw.
// What it throws is rethrown in the parent, as an Error with the node's place in the file.
pid_t spawn_program(const Node& node, const std::filesystem::path& output,
                    const std::function<void()>& become);
// Like spawn_program(), but the child exits with the result of `work`, and writes exceptions to `output`.
pid_t spawn_work(const std::filesystem::path& output, const std::function<int()>& work);

// Returns at most the last `most` bytes of the log.
std::string log_text(const std::filesystem::path& log, std::streamoff most);
// Quotes the log's last line for an error message, as in "; its log, a.log, ends: no such file".
std::string quote_log_tail(const std::filesystem::path& log);

}  // namespace linksmith::inline lab
