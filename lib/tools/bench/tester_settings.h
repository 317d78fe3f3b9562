// What the tester is to do at one frame size. Flags and an outline's inputs to the prober have the same
// names.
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

// A list is several of these with one name.
struct Argument {
  std::string name;
  std::string value;
  Place place;
};
using ArgumentList = std::vector<Argument>;

enum class Test : std::uint8_t { throughput, latency, loss, back_to_back, fixed };
inline constexpr auto test_names =
    std::to_array<std::string_view>({"throughput", "latency", "loss", "back-to-back", "fixed"});

// Rates are frames a second in each direction.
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
  std::optional<double> rate;  // of the fixed trial; nothing for the top rate
  std::optional<double> max_rate;
  std::optional<double> line_rate;
  std::vector<double> latency_shares{0.1, 0.5, 0.9};
  std::vector<std::string> notes;  // on what it will send

  bool has(Test test) const { return tests.contains(test); }
};

struct TesterKey {
  std::string_view name;
  std::string_view value_name;  // empty for a switch
  std::string_view help;
};

std::span<const TesterKey> tester_keys();

// Throws an InputError with the argument's place, or with `whole` for what is missing. A capture is opened
// only if `with_files`: it may be on another machine.
TesterSettings read_tester_settings(const ArgumentList& arguments, const Place& whole,
                                    bool with_files = true);

// The items of a list that was written with commas.
std::vector<std::string> listed_items(std::string_view text);

}  // namespace linksmith::bench
