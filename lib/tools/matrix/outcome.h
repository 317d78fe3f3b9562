// What the process that ran one lab hands back: its logs, digested. Times are in seconds.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace linksmith::matrix {

// What was done to a program, as against what it did by itself.
enum class Ending : std::uint8_t {
  not_started,
  own,
  stopped,  // as a server is when its clients have ended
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
  std::string output{};  // its start and its end, if the flow is in detail
  std::string file{};    // with more of it, if there is any
};

struct Spread {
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

// One way of a flow, across both of its links.
struct WayFigures {
  std::uint64_t packets = 0;  // that set out
  std::uint64_t delivered = 0;
  std::uint64_t delivered_bytes = 0;  // of frames
  std::uint64_t payload_bytes = 0;    // delivered while the client ran; of TCP, each once and in order
  std::map<std::string, std::uint64_t> drops{};
  Spread delay{};
  std::uint64_t most_queued = 0;  // bytes
  bool has_tcp = false;           // whose sender could be watched
  Spread round_trip{};
  std::uint64_t most_in_flight = 0;
  std::uint64_t retransmissions = 0;
};

struct Curve {
  std::string kind;                             // such as "throughput", or "records"
  std::string name;                             // such as "forward", or a record's event and key
  double step = 0;                              // what a point stands for
  std::vector<std::array<double, 2>> points{};  // from the client's start
};

struct FlowOutcome {
  ProgramEnd client{};
  ProgramEnd server{};
  std::array<WayFigures, 2> ways{};                // from the client, and to it
  std::map<std::string, std::uint64_t> records{};  // by event
  // If it is in detail.
  std::vector<Curve> curves{};
  std::vector<std::string> events{};  // the first and the last
  std::uint64_t event_count = 0;
};

struct LabOutcome {
  std::vector<FlowOutcome> flows{};  // none if it could not be prepared
  std::string unprepared{};          // why
  std::string spoiled{};             // why the emulator's work cannot be trusted
  std::string starved{};             // how the programs lacked CPU time
  double lateness_p99 = 0;
  double lateness_max = 0;
  std::uint64_t record_count = 0;
  std::vector<std::string> warnings{};
};

std::string encode(const LabOutcome& outcome);
LabOutcome decode_outcome(const std::string& text);

}  // namespace linksmith::matrix
