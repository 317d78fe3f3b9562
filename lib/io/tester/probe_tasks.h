// The sender and the receiver of verify's probes. They serve thousands of slow streams on many ports at once,
// and record the times of each probe.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "io/port/mbuf_pool.h"
#include "io/port/port.h"
#include "io/port/thread_pool.h"
#include "io/probe/stream_run.h"

namespace linksmith::inline tester {

struct StreamSet {
  std::span<const Endpoint> ends;  // by EndId; `port` is null where the tester has none
  std::uint32_t first_id;          // the streams have consecutive IDs from this one
  std::deque<StreamRun> streams{};
  std::vector<std::vector<bool>> heard_at{};  // by stream, then end; only for broadcasts
};

// The arguments must outlive the tasks.
std::unique_ptr<PollTask> make_probe_sender(StreamSet& set, const MbufPool& pool);
std::unique_ptr<PollTask> make_probe_receiver(StreamSet& set);

// Sends an ARP frame, so that a switch learns the end's MAC address. Call it only while no task is running.
void announce(const Endpoint& endpoint, EndId end, const MbufPool& pool);

}  // namespace linksmith::inline tester
