#include "report/live_stats.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <functional>

#include "report/json.h"

namespace linksmith::inline report {
namespace {

std::string label_value(std::string text) {
  for (const std::string special : {"\\", "\""}) boost::replace_all(text, special, '\\' + special);
  boost::replace_all(text, "\n", "\\n");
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

  // `value` is called with each direction's counters and its LiveStats::Direction.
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

  // `value` is called with each rule's result and its LiveStats::Direction. Two rules may have the same
  // filter for a name, so a `number` label is added.
  template <class Value>
  void add_each_rule(Value value, std::string_view more_labels = "") {
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      std::size_t number = 0;
      for (const RuleResult& rule : stats_.totals.directions[i].named_rules()) {
        add(fmt::format("{},rule={},number=\"{}\"{}", labels_[i], label_value(rule.name), ++number,
                        more_labels),
            value(rule, stats_.directions[i]));
      }
    }
  }

  // `value` is called with each direction's probe statistics, and returns nullopt to omit the sample.
  void probe_family(std::string_view name, std::string_view help,
                    const std::function<std::optional<double>(const ProbeStats&)>& value) {
    begin(name, help);
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      if (const std::optional<double> figure = value(*stats_.totals.directions[i].probes))
        add(labels_[i], *figure);
    }
  }

  std::string text;

 private:
  const LiveStats& stats_;
  std::vector<std::string> labels_;
  std::string_view name_;
};

void add_rule_metrics(MetricsPage& page, const LiveStats& stats) {
  const auto family = [&](std::string_view name, std::string_view help, auto value) {
    page.begin(name, help);
    page.add_each_rule([&](const RuleResult& rule, const LiveStats::Direction&) { return value(rule); });
  };
  const auto count = [](std::uint64_t Accounts::* member) {
    return [member](const RuleResult& rule) { return rule.accounts.*member; };
  };
  family("rule_received_packets_total", "Packets that a flow rule matched.", count(&Accounts::received));
  family("rule_sent_packets_total", "Those that left.", count(&Accounts::sent));
  family("rule_sent_bytes_total", "Their Ethernet lengths, without the FCS.", count(&Accounts::sent_bytes));
  family("rule_marked_packets_total", "Those that got an ECN mark.", count(&Accounts::marked));
  family("rule_queue_packets", "Packets in its queues.", [](const RuleResult& rule) { return rule.queued; });
  family("rule_up", "Whether it is up.", [](const RuleResult& rule) { return rule.is_down ? 0 : 1; });
  family("rule_background_sent_bytes_total", "Background load that has passed it.",
         [](const RuleResult& rule) { return rule.accounts.background.sent_bytes; });
  page.begin("rule_rate_bits_per_second", "What it sent in the last second or two.");
  page.add_each_rule([&](const RuleResult& rule, const LiveStats::Direction& direction) {
    return stats.recent_rate(direction, rule);
  });
  page.begin("rule_dropped_packets_total", "Those that were dropped, by reason.");
  // Drops at a port happen before or after the rules, so they are not counted per rule.
  for (const DropReason& each : drop_reasons()) {
    if (each.reason > Drop::tx_full) break;
    page.add_each_rule([&](const RuleResult& rule,
                           const LiveStats::Direction&) { return rule.accounts.dropped(each.reason); },
                       fmt::format(",reason=\"{}\"", each.name));
  }
}

void add_probe_metrics(MetricsPage& page) {
  using Probes = ProbeStats;
  page.probe_family("probes_sent_total", "Probes that were sent across it.", &Probes::sent);
  page.probe_family("probes_arrived_total", "Those that came out.", &Probes::arrived);
  page.probe_family("probes_lost_total", "Those that are overdue.", &Probes::lost);
  page.probe_family("probe_loss_ratio", "The share of probes lost since its keys last changed.",
                    &Probes::loss);
  page.probe_family("probe_latency_seconds", "The median latency of the last few probes.", &Probes::latency);
  page.probe_family("probe_expected_latency_seconds", "That of a probe which waits for nothing.",
                    &Probes::expected_latency);
  page.probe_family("probe_loss_ok", "0 if the loss is at odds with the topology.",
                    [](const Probes& p) { return p.loss_is_off ? 0 : 1; });
  page.probe_family("probe_latency_ok", "0 if the latency is at odds with the topology.",
                    [](const Probes& p) { return p.latency_is_off ? 0 : 1; });
}

}  // namespace

void LiveStats::keep_only(const Selection& selection) {
  const std::vector<Direction> all = std::exchange(directions, {});
  auto next = all.begin();
  for (DirectionResult& result : std::exchange(totals.directions, {})) {
    const Direction& direction = *next++;
    const auto selected = selection.find(result.index);
    if (selected == selection.end()) continue;
    const auto is_left_out = [&names = selected->second](const RuleResult& rule) {
      return rule.id != 0 && !names.empty() && std::ranges::none_of(names, [&](const std::string& name) {
               return rule.name == name || rule.name.starts_with(name + '/');
             });
    };
    std::erase_if(result.rules, is_left_out);
    directions.push_back(direction);
    totals.directions.push_back(std::move(result));
  }
}

Json json_of(const LiveStats& stats, const std::string& name, std::optional<std::uint64_t> seed) {
  Json json = json_of_totals(stats.totals, seed);
  json.update({{"name", name}, {"window_s", to_seconds(stats.window)}});
  for (std::size_t i = 0; i < stats.directions.size(); ++i) {
    const LiveStats::Direction& direction = stats.directions[i];
    json["directions"][i].update(
        {{"state", direction.keys.down ? "down" : "up"},
         {"keys", json_of_keys(direction.keys)},
         {"trunk_rate_bps", json_of_trunk(direction.keys)},
         {"queue", {{"packets", direction.queued.frames}, {"bytes", direction.queued.bytes}}},
         {"recent",
          {{"rate_bps", stats.recent_rate(direction)},
           {"rate_pps", static_cast<double>(direction.sent.frames) / to_seconds(stats.window)},
           {"lateness_ns", json_of(direction.lateness)}}}});
    auto entry = json["directions"][i]["flows"].begin();
    for (const RuleResult& rule : stats.totals.directions[i].named_rules()) {
      (entry++)->update({{"state", rule.is_down ? "down" : "up"},
                         {"bypassed", rule.is_bypassed},
                         {"queue", {{"packets", rule.queued}}},
                         {"recent", {{"rate_bps", stats.recent_rate(direction, rule)}}}});
    }
  }
  return json;
}

std::string as_prometheus(const LiveStats& stats) {
  using Direction = LiveStats::Direction;
  MetricsPage page(stats);
  const auto count = [&](std::string_view name, std::string_view help, std::uint64_t Accounts::* member) {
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
  count("too_big_packets_total", "Packets over the MTU that were answered with ICMP.", &Accounts::too_big);
  const auto of_load = [&](std::string_view name, std::string_view help,
                           std::uint64_t BackgroundCounts::* member) {
    page.family(name, help,
                [member](const Accounts& accounts, const Direction&) { return accounts.background.*member; });
  };
  of_load("background_offered_packets_total", "Packets of background load.", &BackgroundCounts::offered);
  of_load("background_dropped_packets_total", "Those that were dropped.", &BackgroundCounts::dropped);
  of_load("background_sent_bytes_total", "The lengths of those that passed.", &BackgroundCounts::sent_bytes);
  count("in_flight_packets", "Packets that it holds.", &Accounts::in_flight);
  page.begin("dropped_packets_total", "Packets that it dropped, by reason.");
  for (const DropReason& each : drop_reasons()) {
    page.add_each([&](const Accounts& accounts, const Direction&) { return accounts.dropped(each.reason); },
                  fmt::format(",reason=\"{}\"", each.name));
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
  gauge("set_trunk_rate_bits_per_second", "The rate that it shares on its port; 0 if there is none.",
        [](const Direction& d) { return d.keys.trunk.rate.bits_per_second; });
  gauge("set_delay_seconds", "Its delay.", [](const Direction& d) { return to_seconds(d.keys.delay); });
  gauge("set_loss_ratio", "Its mean loss.", [](const Direction& d) { return d.keys.loss.mean(); });
  if (std::ranges::any_of(stats.totals.directions,
                          [](const DirectionResult& d) { return !d.named_rules().empty(); }))
    add_rule_metrics(page, stats);
  if (!stats.totals.directions.empty() && stats.totals.directions[0].probes) add_probe_metrics(page);
  page.begin("port_missed_packets_total", "Packets that a port lost before the emulator saw them.");
  for (const PortResult& port : stats.totals.ports)
    page.add("port=" + label_value(port.name), port.losses.missed);
  page.begin("port_error_packets_total", "Packets that a NIC received damaged, or could not send.");
  for (const PortResult& port : stats.totals.ports)
    page.add("port=" + label_value(port.name), port.losses.rx_errors + port.losses.tx_errors);
  page.begin("valid", "Whether the run is valid so far.");
  page.add("", stats.totals.valid ? 1 : 0);
  return page.text;
}

}  // namespace linksmith::inline report
