// The tester's settings for one frame size. They come from command-line flags or from an outline's inputs to
// the prober, which have the same names.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/files/input_file.h"
#include "io/traffic/test_traffic.h"
#include "model/topology/topology.h"

namespace linksmith::bench {

// One NAME=VALUE input. A list is passed as several arguments with the same name.
struct Argument {
  std::string name;
  std::string value;
  Place place;
};
using ArgumentList = std::vector<Argument>;

enum class Test : std::uint8_t { throughput, latency, loss, back_to_back, fixed };
inline constexpr auto test_names =
    std::to_array<std::string_view>({"throughput", "latency", "loss", "back-to-back", "fixed"});

// Rates are in frames per second, per direction.
struct TesterSettings {
  std::vector<Placed<std::string>> ports;
  DataplaneOptions dataplane;
  TestTraffic traffic;
  std::string size = "64";  // with the FCS; or "imix", or "capture"
  std::optional<InputDigest> capture;
  std::set<Test> tests;
  bool rfc2544 = false;
  Duration trial = std::chrono::seconds(1);
  Duration drain = std::chrono::milliseconds(100);
  std::optional<Duration> search_time;
  std::optional<double> rate;  // for the fixed-rate test; empty for the maximum
  std::optional<double> max_rate;
  std::optional<double> line_rate;
  std::vector<double> latency_shares{0.1, 0.5, 0.9};
  std::vector<std::string> notes;  // remarks on the traffic, for the report

  bool has(Test test) const { return tests.contains(test); }
};

struct TesterKey {
  std::string_view name;
  std::string_view value_name;  // empty for a switch
  std::string_view help;
};

std::span<const TesterKey> tester_keys();

// Throws an InputError with the location of the bad argument, or with `whole` if an argument is missing. A
// pcap to replay is opened only if `with_files`, because it may be on another machine.
TesterSettings read_tester_settings(const ArgumentList& arguments, const Place& whole,
                                    bool with_files = true);

// Splits a comma-separated list.
std::vector<std::string> listed_items(std::string_view text);

}  // namespace linksmith::bench
