#include "tools/bench/suite_evaluation.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/spelling.h"
#include "core/units.h"
#include "report/json.h"

namespace linksmith::bench {
namespace {

const char* direction_name(std::size_t direction) { return direction == 0 ? "forward" : "reverse"; }

// Each statistic is averaged over the trials, as RFC 2544 specifies. Null if any trial received no frame.
Json json_of_latencies(const std::vector<const Latencies*>& trials) {
  if (std::ranges::any_of(trials, [](const Latencies* each) { return each->count() == 0; })) return {};
  const auto mean_of = [&](const auto& figure) {
    Duration sum{};
    for (const Latencies* const each : trials) sum += figure(*each);
    return sum.count() / std::ssize(trials);
  };
  const auto at = [&](double percent) {
    return mean_of([&](const Latencies& each) { return each.quantile(percent / 100); });
  };
  Json distribution = Json::array();
  for (const double percent : latency_percentiles) distribution.push_back({percent, at(percent)});
  return {{"min", at(0)},
          {"mean", mean_of([](const Latencies& each) { return each.mean(); })},
          {"p50", at(50)},
          {"p90", at(90)},
          {"p99", at(99)},
          {"p99.9", at(99.9)},
          {"max", at(100)},
          {"variation", {{"p50", at(50) - at(0)}, {"p99", at(99) - at(0)}, {"p99.9", at(99.9) - at(0)}}},
          {"distribution", distribution}};
}

Json json_of_trial(const OfferedTrial& trial) {
  const TrialOutcome& outcome = trial.outcome;
  Json json = {{"test", name_of(trial.test, test_names)},
               {"asked_pps", or_null(trial.offer.frames_a_second)},
               {"offered_pps", outcome.offered_rate()},
               {"forwarded_pps", outcome.forwarding_rate()},
               {"duration_s", to_seconds(trial.offer.duration)},
               {"loss", outcome.device_loss_ratio()},
               {"fell_short", outcome.fell_short()},
               {"clean", outcome.clean()}};
  const auto total = [&](const char* name, const auto& figure) {
    std::uint64_t sum = 0;
    for (const DirectionOutcome& way : outcome.directions) sum += figure(way);
    json[name] = sum;
  };
  using Way = const DirectionOutcome&;
  total("sent", [](Way way) { return way.sent; });
  total("refused", [](Way way) { return way.refused; });
  total("received", [](Way way) { return way.sequence.received; });
  total("lost", [](Way way) { return way.lost() - way.lost_at_tester(); });
  total("lost_at_tester", [](Way way) { return way.lost_at_tester(); });
  total("duplicated", [](Way way) { return way.sequence.duplicated; });
  total("reordered", [](Way way) { return way.sequence.reordered; });
  json["foreign"] = outcome.foreign;
  json["behind_ns"] = outcome.behind().count();
  json["longest_pause_ns"] = outcome.longest_pause.count();
  return json;
}

class SuiteWriter {
 public:
  SuiteWriter(const SuiteResult& result, const TesterSettings& settings)
      : result_(result), settings_(settings), bits_(settings.traffic.mean_wire_bits()) {}

  Evaluation write() {
    evaluation_.warnings = result_.warnings;
    evaluation_.failure = result_.failure;
    describe_traffic();
    if (result_.zero_loss) write_throughput();
    for (std::size_t i = 0; i < result_.latency.size(); ++i) write_latency(i);
    for (std::size_t i = 0; i < result_.loss_curve.size(); ++i) write_loss(i);
    if (result_.back_to_back) write_back_to_back(*result_.back_to_back);
    if (result_.fixed) write_fixed(result_.trials[*result_.fixed]);
    detail_["rfc2544_departures"] = departures();
    for (const OfferedTrial& trial : result_.trials) detail_["trials"].push_back(json_of_trial(trial));
    evaluation_.detail = detail_.dump(-1, ' ', false, Json::error_handler_t::replace);
    return std::move(evaluation_);
  }

 private:
  void add(Metric metric) { evaluation_.metrics.push_back(std::move(metric)); }

  // Converts frames/s to bit/s. Only the frames that one trial sends count, which may be just a pcap's start.
  Json in_bits(const std::optional<double>& rate) const {
    if (!rate) return {};
    const std::span lengths(settings_.traffic.lengths);
    const auto frames = static_cast<std::size_t>(*rate * to_seconds(settings_.trial)) + 1;
    return *rate * mean_wire_bits(lengths.first(std::min(frames, lengths.size())));
  }

  void describe_traffic() {
    const TestTraffic& traffic = settings_.traffic;
    const bool fixed_size = settings_.size != "imix" && !traffic.capture;
    detail_["size"] = fixed_size ? Json(traffic.lengths[0] + fcs_size) : Json(settings_.size);
    detail_["traffic"] = {
        {"mean_size", bits_ / 8 - wire_overhead + fcs_size},
        {"directions", traffic.directions()},
        {"flows", traffic.flows},
        {"addresses", {to_text(traffic.sides[0].address), to_text(traffic.sides[1].address)}},
        {"vlans", {traffic.sides[0].vlan, traffic.sides[1].vlan}},
        {"pacing", name_of(traffic.pacing, pacing_names)},
        {"seed", traffic.seed},
        {"capture", settings_.capture ? Json{{"path", settings_.capture->path.string()},
                                             {"sha256", settings_.capture->sha256}}
                                      : Json()},
        {"notes", settings_.notes}};
    for (std::size_t side = 0; side < result_.ports.size(); ++side) {
      const std::string text = result_.ports[side].text();
      if (text.empty()) continue;
      detail_["port_abilities"].push_back(json_of(result_.ports[side]));
      detail_["traffic"]["notes"].push_back(
          fmt::format("the tester's {} port has {}", side == 0 ? "first" : "second", text));
    }
  }

  void write_throughput() {
    Json& json = detail_["throughput"].emplace_back();
    bool limited = false;
    for (const auto& [name, goal] :
         {std::pair{std::string("zero_loss"), *result_.zero_loss}, {"partial_loss", *result_.partial_loss}}) {
      const bool own = result_.limited_by_tester(goal);
      limited = limited || own;
      json[name + "_pps"] = or_null(goal.throughput);
      json[name + "_bps"] = in_bits(goal.throughput);
      json[name] = {{"lower_bound_pps", or_null(goal.lower_bound)},
                    {"upper_bound_pps", or_null(goal.upper_bound)},
                    {"confirmed", goal.confirmed},
                    {"at_line_rate", result_.at_line_rate(goal)},
                    {"limited_by_tester", own}};
      if (!goal.throughput) continue;
      std::optional<double> margin;
      if (goal.upper_bound || goal.at_max_load)
        margin = goal.upper_bound.value_or(*goal.throughput) - *goal.throughput;
      add({name + "_pps", *goal.throughput, "pps", Better::higher, margin, own});
    }
    json["limited_by_tester"] = limited;
    json["line_rate_pps"] = or_null(result_.line_rate);
    json["max_rate_pps"] = or_null(settings_.max_rate);
  }

  void add_latency_metrics(const Json& latency, const std::string& suffix, std::size_t direction,
                           bool limited) {
    if (latency.is_null()) return;
    const std::string start = direction == 0 ? "latency_" : "reverse_latency_";
    const auto seconds = [&](const char* figure) { return latency[figure].get<double>() / 1e9; };
    add({start + "p50" + suffix, seconds("p50"), "s", Better::lower, seconds("p90") - seconds("min"),
         limited});
    add({start + "p99" + suffix, seconds("p99"), "s", Better::lower, std::nullopt, limited});
    add({start + "variation_p99" + suffix, seconds("p99") - seconds("min"), "s", Better::neither,
         std::nullopt, limited});
  }

  void write_latency(std::size_t index) {
    const double share = settings_.latency_shares[index];
    for (std::size_t direction = 0; direction < settings_.traffic.directions(); ++direction) {
      std::vector<const Latencies*> latencies;
      double offered = HUGE_VAL;
      double loss = 0;
      bool fell_short = false;
      for (const std::size_t trial : result_.latency[index]) {
        const TrialOutcome& outcome = result_.trials[trial].outcome;
        latencies.push_back(&outcome.directions[direction].latencies);
        offered = std::min(offered, outcome.offered_rate());
        loss = std::max(loss, outcome.device_loss_ratio());
        fell_short =
            fell_short || (outcome.tester_overloaded() &&
                           outcome.offered_rate() < 0.95 * *result_.trials[trial].offer.frames_a_second);
      }
      const bool limited = fell_short || result_.limited_by_tester(result_.basis());
      const Json figures = json_of_latencies(latencies);
      detail_["latency"].push_back({{"share", share},
                                    {"direction", direction_name(direction)},
                                    {"offered_pps", offered},
                                    {"loss", loss},
                                    {"latency_ns", figures},
                                    {"limited_by_tester", limited}});
      add_latency_metrics(figures, fmt::format("_at_{:g}_s", 100 * share), direction, limited);
    }
  }

  void write_loss(std::size_t index) {
    const OfferedTrial& trial = result_.trials[result_.loss_curve[index]];
    const TrialOutcome& outcome = trial.outcome;
    const bool limited = outcome.spoiled() || outcome.tester_overloaded();
    detail_["loss"].push_back({{"share", static_cast<double>(10 - index) / 10},
                               {"asked_pps", *trial.offer.frames_a_second},
                               {"offered_pps", outcome.offered_rate()},
                               {"loss", outcome.device_loss_ratio()},
                               {"refused_share", outcome.refused_ratio()},
                               {"limited_by_tester", limited}});
    // Not judged for regressions: the curve's length varies between runs, and without a line rate so do its
    // loads.
    add({fmt::format("loss_at_{}", 100 - 10 * index), outcome.device_loss_ratio(), "share", Better::neither,
         std::nullopt, limited});
  }

  void write_back_to_back(const BurstResult& bursts) {
    const double frames = bursts.buffer_frames();
    const bool limited =
        bursts.tester_limited || bursts.lossless || result_.limited_by_tester(*result_.partial_loss);
    const auto [least, most] = std::ranges::minmax(bursts.bursts);
    detail_["back_to_back"].push_back({{"burst_pps", bursts.rate},
                                       {"forwarded_pps", bursts.forwarding},
                                       {"burst_frames", bursts.burst()},
                                       {"searches", bursts.bursts},
                                       {"buffer_frames", frames},
                                       {"buffer_s", frames / bursts.rate},
                                       {"limited_by_tester", limited}});
    add({"buffer_frames", frames, "frames", Better::higher, most - least + 1, limited});
    add({"buffer_s", frames / bursts.rate, "s", Better::neither, std::nullopt, limited});
  }

  void write_fixed(const OfferedTrial& trial) {
    const TrialOutcome& outcome = trial.outcome;
    const double forwarded = outcome.forwarding_rate();
    // Unless the device applied backpressure or dropped frames, the maximum rate measures only the tester.
    const bool devices = outcome.pushed_back() || outcome.device_loss_ratio() > partial_loss_ratio;
    const bool at_line = result_.line_rate && forwarded >= (1 - trial_tolerance) * *result_.line_rate;
    const bool limited =
        outcome.tester_overloaded() || (settings_.rate ? outcome.spoiled() : !devices && !at_line);
    const Throughput& arrivals = outcome.directions[0].arrivals;
    // A device may lose more frames of one size than of another.
    const double bits =
        arrivals.frames == 0
            ? 0
            : 8 * (static_cast<double>(arrivals.bytes) / static_cast<double>(arrivals.frames) +
                   wire_overhead);
    Json json = json_of_trial(trial);
    json.erase("test");
    json["forwarded_bps"] = forwarded * bits;
    add({"offered_pps", outcome.offered_rate(), "pps", Better::neither, std::nullopt, limited});
    add({"forwarded_pps", forwarded, "pps", Better::higher, std::nullopt, limited});
    add({"forwarded_bps", forwarded * bits, "bit/s", Better::neither, std::nullopt, limited});
    add({"loss", outcome.device_loss_ratio(), "share", settings_.rate ? Better::lower : Better::neither,
         std::nullopt, limited});
    for (const char* const count :
         {"sent", "refused", "received", "lost", "lost_at_tester", "duplicated", "reordered", "foreign"})
      add({count, json[count], "frames", Better::neither, std::nullopt, limited});
    for (std::size_t direction = 0; direction < outcome.directions.size(); ++direction) {
      const Json figures = json_of_latencies({&outcome.directions[direction].latencies});
      json[direction == 0 ? "latency_ns" : "reverse_latency_ns"] = figures;
      // At the maximum rate, latency measures only full queues, so it is not reported as a metric.
      if (settings_.rate) add_latency_metrics(figures, "_s", direction, limited);
    }
    json["limited_by_tester"] = limited;
    detail_["fixed"].push_back(std::move(json));
  }

  // Lists the deviations from RFC 2544 at this frame size. Null unless `rfc2544` is set.
  Json departures() const {
    if (!settings_.rfc2544) return {};
    Json all = Json::array();
    if (!result_.line_rate) all.push_back("the line rate is not known");
    if (result_.rate_cap != result_.line_rate && result_.line_rate)
      all.push_back("the maximum rate is below the line rate");
    if (settings_.traffic.pacing != Pacing::constant) all.push_back("the pacing is not constant");
    if (!result_.zero_loss) all.push_back("throughput was not measured");
    if (result_.zero_loss && (!result_.zero_loss->confirmed || result_.latency_from_partial))
      all.push_back("no rate without loss was confirmed");
    if (result_.zero_loss && !result_.zero_loss->is_narrow()) all.push_back("the search ran out of time");
    for (const char* const test : {"throughput", "latency", "loss", "back_to_back"}) {
      const Json rows = detail_.value(test, Json::array());
      if (std::ranges::any_of(rows, [](const Json& row) { return row["limited_by_tester"] == true; }))
        all.push_back(fmt::format("the tester limited the {} test", test));
    }
    return all;
  }

  const SuiteResult& result_;
  const TesterSettings& settings_;
  double bits_;
  Evaluation evaluation_{std::string(tester_tool), std::string(tester_tool)};
  Json detail_;
};

}  // namespace

Evaluation evaluation_of(const SuiteResult& result, const TesterSettings& settings) {
  return SuiteWriter(result, settings).write();
}

}  // namespace linksmith::bench
