// The devargs of the test driver. Without any, it is a 10 Gbit/s NIC with no cable and no faults.
#pragma once

#include <cstdint>
#include <map>
#include <sstream>
#include <string>

namespace linksmith::test_driver {

class Quirks {
 public:
  explicit Quirks(const std::string& devargs) : given_(split(devargs)) {}

  bool are_all_known() const { return given_.empty(); }

 private:
  static std::map<std::string, std::string> split(const std::string& devargs) {
    std::map<std::string, std::string> all;
    std::istringstream items(devargs);
    for (std::string key, value; std::getline(items, key, '=') && std::getline(items, value, ',');)
      all[key] = value;
    return all;
  }
  std::string text(const std::string& key) {
    auto found = given_.extract(key);
    return found ? found.mapped() : "";
  }
  std::int64_t number(const std::string& key, std::int64_t usual = 0) {
    const std::string value = text(key);
    return value.empty() ? usual : std::stoll(value);
  }

  std::map<std::string, std::string> given_;

 public:
  // The wire.
  std::int64_t megabits = number("wire", 10'000);
  std::string cable = text("cable");  // names shared memory that joins two ports, also across processes
  std::int64_t end = number("end");   // of the cable: 0 or 1
  std::int64_t latency_ns = number("latency", 1000);
  std::int64_t ports = number("ports", 1);  // at this address; the second has the cable's other end

  // Numbered UDP frames that arrive by themselves, from 0.2 s after the first poll.
  std::int64_t frames = number("frames");
  std::int64_t gap_ns = number("gap", 10'000);
  std::int64_t length = number("length", 60);
  std::int64_t flows = number("flows", 1);
  // On closing, gets a line "NUMBER FLOW ARRIVAL DEPARTURE" for each such frame that this port has sent, and
  // "pause FROM TO" for each time that a queue was not polled for 150 us.
  std::string log = text("log");
  std::int64_t pause_us = number("pause");  // every 3 ms, a poll takes so long

  // The clock, which ticks at 156.25 MHz. Its error also changes the speed of the wire.
  std::int64_t ppm = number("ppm");
  bool stamps = number("stamps") != 0;
  bool waits = number("waits") != 0;  // it sends at timestamps
  bool has_ptp = number("ptp") != 0;  // it counts nanoseconds, and only the PTP call reads it
  bool is_stuck = number("stuck") != 0;

  // What real drivers do.
  std::string driver = text("as");  // the name that it reports
  std::int64_t queues = number("queues", 4);
  std::int64_t loses_every = number("lose");         // as if its buffer were full
  std::string loss_counter = text("losses");         // an xstat or "none", in place of `imissed`
  bool counts_checksums = number("checksums") != 0;  // every tenth frame is in `ierrors`, and is delivered
  bool flaps = number("flap") != 0;                  // soon after flow control is set
  bool is_blind = number("blind") != 0;              // every TX descriptor seems to be in use
  bool lacks_flow_control = number("no_pause") != 0;
  std::int64_t rings = number("rings", 1);               // of mbufs, for each RX queue
  std::int64_t scatter_rings = number("scatter_rings");  // and so many more if it is asked to scatter
  std::int64_t tags = number("tags", 2);                 // that its MTU leaves room for
  bool ignores_configured_mtu = number("late_mtu") != 0;
  std::int64_t longest_burst = number("burst", 1024);    // that it receives
  bool learns_speeds_late = number("late_speeds") != 0;  // when it is asked about flow control
  bool is_peer_forced = number("forced") != 0;           // the link needs a fixed speed
  bool needs_fec = number("needs_fec") != 0;             // and Reed-Solomon
};

}  // namespace linksmith::test_driver
