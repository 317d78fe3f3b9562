#include "tools/shadow/clone/receive_queues.h"

#include <algorithm>
#include <utility>

namespace linksmith::shadow::inline clone {

// Querying a queue that vhost serves would stop it. Such NICs, and non-virtio NICs, are only given the time
// of two QMP commands to settle.
ReceiveQueues::ReceiveQueues(Qmp& qmp) : qmp_(qmp) {
  for (const Json& device : qmp.attempt("x-query-virtio").value_or(Json::array())) {
    if (device.value("name", "") != "virtio-net") continue;
    const Json status = qmp.call("x-query-virtio-status", {{"path", device.at("path")}});
    if (status.value("started", false) && !status.value("vhost-started", true))
      queues_.push_back({device.at("path")});
  }
}

bool ReceiveQueues::are_settled() {
  for (int commands = 0; queues_.empty() && commands < 2; ++commands) qmp_.call("query-status");
  // QEMU's own batch is 50 frames.
  constexpr std::uint16_t least_batch = 16;
  bool settled = true;
  for (Queue& queue : queues_) {
    const Json which{{"path", queue.device}, {"queue", 0}};
    const Json status = qmp_.call("x-query-virtio-queue-status", which);
    const std::uint16_t taken = status.at("last-avail-idx");
    const auto room = static_cast<std::uint16_t>(status.at("shadow-avail-idx").get<int>() - taken);
    const auto moved = static_cast<std::uint16_t>(taken - std::exchange(queue.taken, taken));
    const std::uint16_t batch = std::min(least_batch, std::exchange(queue.room, room));
    if (moved != 0 && moved >= batch) settled = false;
    // QEMU rereads the guest's avail index only when the buffers that it knew of have run out. An interface
    // that was never up has had no buffers.
    if (!settled || room != 0 || taken == 0) continue;
    const std::optional<Json> ring = qmp_.attempt("x-query-virtio-queue-element", which);
    settled = !ring || ring->at("avail").at("idx") != taken;
  }
  return settled;
}

}  // namespace linksmith::shadow::inline clone
