// The options for recordings, packet logs and pcap captures, which `run` and `replay` share.
#pragma once

#include "command_line.h"
#include "runtime/journal/journal.h"

namespace linksmith {

void add_journal_options(CommandLine& line);
JournalOptions journal_options(const CommandLine& line, const Topology& topology);

// Whether a log or a capture goes to standard output. Throws an InputError if --json is also given.
bool journal_takes_standard_output(const CommandLine& line, const JournalOptions& options);

}  // namespace linksmith
