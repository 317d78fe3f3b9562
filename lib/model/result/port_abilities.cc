#include "model/result/port_abilities.h"

#include <fmt/format.h>

#include "core/units.h"

namespace linksmith::inline result {

std::string PortAbilities::text() const {
  if (!is_nic) return queues == 1 ? "" : fmt::format("{} queues", queues);
  const auto by = [](TimeSource source) { return source == TimeSource::nic ? "the NIC" : "software"; };
  return fmt::format("{} queue{}; arrivals timed by {}{}, departures by {}{}", queues, queues == 1 ? "" : "s",
                     by(rx_time),
                     rx_hold == Duration::zero() ? "" : fmt::format(" and up to {} late", to_text(rx_hold)),
                     by(tx_time), counts_losses ? "" : "; it cannot count its losses");
}

}  // namespace linksmith::inline result
