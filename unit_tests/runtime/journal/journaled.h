// A replay with a journal.
#pragma once

#include "io/virtual_time/replay.h"
#include "runtime/journal/journal.h"
#include "support/frames.h"
#include "support/topologies.h"

namespace linksmith {

struct Journaled {
  RunResult result;
  std::vector<Stamped> frames;
};

inline Journaled replay_with(Topology topology, std::uint64_t seed, const std::vector<Stamped>& traffic,
                             JournalOptions options = {}) {
  const Scratch scratch;
  topology.use_seed(seed);
  topology.dataplane.memory = {64 * mebibyte, {}};
  options.captured.assign(2 * topology.links.size(), true);
  CaptureReader in(scratch.write("in.pcap", capture_of(traffic)));
  OutputFile file(scratch.path("out.pcap"), {});
  CaptureWriter out(file, in.snapshot_length());
  Journal journal(topology, options, {});
  RunResult result = replay(topology, 0, journal.taps(), in, out);
  out.commit();
  journal.finish(result);
  return {result, frames_in(content_of(scratch.path("out.pcap")))};
}

}  // namespace linksmith
