#include "report/live_stats.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <functional>

#include "report/json.h"

namespace linksmith {
namespace {

// A name has no line end.
std::string label_value(std::string text) {
  for (const std::string special : {"\\", "\""}) boost::replace_all(text, special, '\\' + special);
  return '"' + text + '"';
}

class MetricsPage {
 public:
  explicit MetricsPage(const LiveStats& stats) : stats_(stats) {
    for (const DirectionResult& direction : stats.totals.directions) {
      const auto& [link, from, to] = direction.name;
      labels_.push_back(
          fmt::format("link={},from={},to={}", label_value(link), label_value(from), label_value(to)));
    }
  }

  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP linksmith_{0} {1}\n# TYPE linksmith_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  }

  template <class Value>
  void add(std::string_view labels, Value value) {
    text +=
        fmt::format("linksmith_{}{} {}\n", name_, labels.empty() ? "" : fmt::format("{{{}}}", labels), value);
  }

  // `value` is given each direction's accounts, and what else is known of it.
  template <class Value>
  void add_each(Value value, std::string_view more_labels = "") {
    for (std::size_t i = 0; i < labels_.size(); ++i)
      add(labels_[i] + std::string(more_labels),
          value(stats_.totals.directions[i].accounts, stats_.directions[i]));
  }

  template <class Value>
  void family(std::string_view name, std::string_view help, Value value) {
    begin(name, help);
    add_each(value);
  }

  std::string text;

 private:
  const LiveStats& stats_;
  std::vector<std::string> labels_;
  std::string_view name_;
};

}  // namespace

Json json_of(const LiveStats& stats, const std::string& name, std::optional<std::uint64_t> seed) {
  Json json = json_of_totals(stats.totals, seed);
  json.update({{"name", name}, {"window_s", to_seconds(stats.window)}});
  for (std::size_t i = 0; i < stats.directions.size(); ++i) {
    const LiveStats::Direction& direction = stats.directions[i];
    json["directions"][i].update(
        {{"state", direction.keys.down ? "down" : "up"},
         {"keys", json_of_keys(direction.keys)},
         {"queue", {{"packets", direction.queued.frames}, {"bytes", direction.queued.bytes}}},
         {"recent",
          {{"rate_bps", stats.recent_rate(direction)},
           {"packets_per_s", static_cast<double>(direction.sent.frames) / to_seconds(stats.window)},
           {"lateness_ns", json_of(direction.lateness)}}}});
  }
  return json;
}

std::string as_prometheus(const LiveStats& stats) {
  using Direction = LiveStats::Direction;
  MetricsPage page(stats);
  const auto count = [&](std::string_view name, std::string_view help, std::uint64_t Accounts::*member) {
    page.family(name, help,
                [member](const Accounts& accounts, const Direction&) { return accounts.*member; });
  };
  const auto gauge = [&](std::string_view name, std::string_view help,
                         const std::function<double(const Direction&)>& value) {
    page.family(name, help, [&](const Accounts&, const Direction& direction) { return value(direction); });
  };
  count("received_packets_total", "Packets that came to the direction.", &Accounts::received);
  count("duplicated_packets_total", "Copies that it made.", &Accounts::duplicated);
  count("sent_packets_total", "Packets that left it.", &Accounts::sent);
  count("sent_bytes_total", "Their Ethernet lengths, without the FCS.", &Accounts::sent_bytes);
  count("marked_packets_total", "Packets that got an ECN mark.", &Accounts::marked);
  count("corrupted_packets_total", "Packets in which bits were flipped.", &Accounts::corrupted);
  count("reordered_packets_total", "Packets that were sent out of turn.", &Accounts::reordered);
  count("in_flight_packets", "Packets that it holds.", &Accounts::in_flight);
  page.begin("dropped_packets_total", "Packets that it dropped, by reason.");
  for (std::size_t reason = 0; reason < drop_names.size(); ++reason) {
    page.add_each([&](const Accounts& accounts, const Direction&) { return accounts.drops[reason]; },
                  fmt::format(",reason=\"{}\"", drop_names[reason]));
  }
  gauge("queue_packets", "Packets that wait for the rate.",
        [](const Direction& d) { return d.queued.frames; });
  gauge("queue_bytes", "Their bytes, with the link's overhead.",
        [](const Direction& d) { return d.queued.bytes; });
  gauge("rate_bits_per_second", "What it sent in the last second or two.",
        [&](const Direction& d) { return stats.recent_rate(d); });
  page.begin("lateness_seconds", "How long after their deadlines packets left, in the last second or two.");
  for (const auto& [quantile, member] :
       {std::pair{"0.5", &Lateness::p50}, {"0.99", &Lateness::p99}, {"1", &Lateness::max}}) {
    page.add_each(
        [member = member](const Accounts&, const Direction& d) { return to_seconds(d.lateness.*member); },
        fmt::format(",quantile=\"{}\"", quantile));
  }
  gauge("up", "Whether the direction is up.", [](const Direction& d) { return d.keys.down ? 0 : 1; });
  gauge("set_rate_bits_per_second", "Its rate, or 0 for no limit.",
        [](const Direction& d) { return d.keys.nominal_rate().bits_per_second; });
  gauge("set_delay_seconds", "Its delay.", [](const Direction& d) { return to_seconds(d.keys.delay); });
  gauge("set_loss_ratio", "Its mean loss.", [](const Direction& d) { return d.keys.loss.mean(); });
  page.begin("port_missed_packets_total", "Packets that a port lost before the emulator saw them.");
  for (const PortResult& port : stats.totals.ports) page.add("port=" + label_value(port.name), port.missed);
  page.begin("valid", "Whether the run is valid so far.");
  page.add("", stats.totals.valid ? 1 : 0);
  return page.text;
}

}  // namespace linksmith
