// The options for what a run writes besides its result, which `run` and `replay` share.
#pragma once

#include "command_line.h"
#include "runtime/journal/journal.h"

namespace linksmith {

void add_journal_options(CommandLine& line);
JournalOptions journal_options(const CommandLine& line, const Topology& topology);

// Whether one of the files is standard output. With --json, that is refused.
bool journal_takes_standard_output(const CommandLine& line, const JournalOptions& options);

}  // namespace linksmith
