// The marks in probes and in the frames of loads and benchmarks, and the tracker that their numbers go into.
#include <algorithm>
#include <vector>

#include "io/probe/probe_frame.h"
#include "io/traffic/load_frame.h"
#include "io/traffic/sequence_tracker.h"
#include "io/traffic/trial_mark.h"
#include "target.h"

namespace linksmith {
namespace {

void read_marks(Bytes frame) {
  read_probe_payload(frame);
  if (frame.size() >= probe_mark_size) has_blank_padding(frame);
  if (read_probe(frame)) is_undamaged_probe(frame, 0, 1);
  read_load_mark(frame);
  if (frame.size() >= TrialMark::size) TrialMark::read(frame.last(TrialMark::size).data(), 1);
}

// No mutation would find an intact mark, so the input says what to write and which bit to damage.
void damage_marks(Bytes input) {
  const Time sent(Duration((std::uint64_t{load32(input, 0)} << 30U) + load32(input, 4)));
  const Probe probe{load32(input, 8), load32(input, 12), sent};
  std::vector<std::uint8_t> frame(shortest_probe + input[16]);
  const auto flip_within = [&](std::size_t size) {
    frame[probe_headers_size + input[17] % size] ^= static_cast<std::uint8_t>(1U << input[18] % 8U);
  };
  write_probe(frame, probe);
  promise(read_probe(frame) == probe && is_undamaged_probe(frame, 0, 1), "a probe reads back");
  flip_within(probe_mark_size);
  promise(!read_probe(frame), "a probe's flipped bit shows");

  const LoadMark mark{probe.stream % LoadMark::most_streams, std::uint64_t{probe.sequence} << 8U, sent};
  write_load_mark(frame.data(), mark);
  promise(read_load_mark(frame) == mark, "a load's mark reads back");
  flip_within(shortest_load_frame - probe_headers_size);
  promise(!read_load_mark(frame), "a load's flipped bit shows");

  // Each further byte is the step to the next frame's number.
  SequenceTracker tracker(128);
  std::uint64_t number = mark.sequence;
  for (const std::uint8_t step : input) {
    number += static_cast<std::uint64_t>(static_cast<std::int8_t>(step));
    tracker.note(number % (std::uint64_t{1} << LoadMark::sequence_bits));
  }
  const SequenceCounts counts = tracker.counts();
  promise(counts.received + counts.duplicated + counts.unplaced == input.size(), "each frame counts once");
}

}  // namespace

void try_input(const std::string& input) {
  const std::vector<std::uint8_t> bytes(input.begin(), input.end());
  read_marks(bytes);
  if (bytes.size() > 18) damage_marks(bytes);
}

}  // namespace linksmith
