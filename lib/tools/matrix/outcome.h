// The outcome that a lab process returns: a summary of its logs. Times are in seconds.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace linksmith::matrix {

// Why a program ended. `own` means that it exited by itself; the values after it mean that linksmith ended
// it.
enum class Ending : std::uint8_t {
  not_started,
  own,
  stopped,  // stopped normally, such as a server after its clients have ended
  timed_out,
  not_ready,
  too_much_output,
  too_many_processes,
  too_many_records
};

struct ProgramEnd {
  Ending ending = Ending::not_started;
  int status = 0;
  double seconds = 0;
  bool listened = true;
  std::string last_words{};
  std::string output{};  // the head and tail of the output, if details are kept for the pair
  std::string file{};    // the name of the output file, if the program printed anything
};

struct MinMeanMax {
  std::uint64_t count = 0;
  double least = 0;
  double mean = 0;
  double most = 0;

  void add(double value) noexcept {
    least = count == 0 || value < least ? value : least;
    most = count == 0 || value > most ? value : most;
    mean += (value - mean) / static_cast<double>(++count);
  }
};

// Statistics for one direction of a pair, across the sender's link and the receiver's link.
struct DirectionStats {
  std::uint64_t packets = 0;  // sent
  std::uint64_t delivered = 0;
  std::uint64_t delivered_bytes = 0;  // whole frames, with headers
  std::uint64_t payload_bytes = 0;    // delivered while the client ran; for TCP, goodput only
  std::map<std::string, std::uint64_t> drops{};
  MinMeanMax delay{};
  std::uint64_t most_queued = 0;  // bytes
  bool has_tcp = false;           // TCP was seen, from a sender that is not a real host
  MinMeanMax round_trip{};
  std::uint64_t most_in_flight = 0;
  std::uint64_t retransmissions = 0;
};

struct Curve {
  std::string kind;                             // such as "throughput", or "records"
  std::string name;                             // such as "forward", or a record's event and key
  double step = 0;                              // the bin width in seconds
  std::vector<std::array<double, 2>> points{};  // {seconds since the client's start, value}
};

struct FlowOutcome {
  ProgramEnd client{};
  ProgramEnd server{};
  std::array<DirectionStats, 2> ways{};            // client to server, then server to client
  std::map<std::string, std::uint64_t> records{};  // record counts by event name
  // The members below are set only if details are kept for the pair.
  std::vector<Curve> curves{};
  std::vector<std::string> events{};  // the first and the last lines of the pair's log
  std::uint64_t event_count = 0;
};

struct LabOutcome {
  std::vector<FlowOutcome> flows{};  // empty if `prepare` failed
  std::string unprepared{};          // why `prepare` failed, or empty
  std::string spoiled{};             // why the emulation was invalid, or empty
  std::string starved{};             // how the programs were starved of CPU time, or empty
  double lateness_p99 = 0;
  double lateness_max = 0;
  std::uint64_t record_count = 0;
  std::vector<std::string> warnings{};
};

std::string encode(const LabOutcome& outcome);
LabOutcome decode_outcome(const std::string& text);

}  // namespace linksmith::matrix
