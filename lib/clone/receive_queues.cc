#include "clone/receive_queues.h"

#include <utility>

namespace linksmith {

// Asking after a queue that vhost serves would stop it. Those, and other kinds of NIC, get only the time that
// two commands take.
ReceiveQueues::ReceiveQueues(Qmp& qmp) : qmp_(qmp) {
  for (const Json& device : qmp.attempt("x-query-virtio").value_or(Json::array())) {
    if (device.value("name", "") != "virtio-net") continue;
    const Json status = qmp.call("x-query-virtio-status", {{"path", device.at("path")}});
    if (status.value("started", false) && !status.value("vhost-started", true))
      queues_.push_back({device.at("path")});
  }
}

bool ReceiveQueues::are_settled() {
  if (queues_.empty()) qmp_.call("query-status");
  bool settled = std::exchange(asked_before_, true);
  for (Queue& queue : queues_) {
    const Json which{{"path", queue.device}, {"queue", 0}};
    const Json status = qmp_.call("x-query-virtio-queue-status", which);
    const Json& taken = status.at("last-avail-idx");
    if (std::exchange(queue.used, taken) != taken) settled = false;
    // QEMU looks how many buffers the guest has given only when those that it knew of have run out. An
    // interface that was never up has had none.
    if (!settled || status.at("shadow-avail-idx") != taken || taken == 0) continue;
    const std::optional<Json> ring = qmp_.attempt("x-query-virtio-queue-element", which);
    settled = !ring || ring->at("avail").at("idx") != taken;
  }
  return settled;
}

}  // namespace linksmith
