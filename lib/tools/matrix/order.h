// What the process that runs one lab is told, besides its topology. Times are in seconds.
#pragma once

#include <string>
#include <vector>

#include "core/process/job.h"
#include "runtime/agent_client/via.h"

namespace linksmith::matrix {

struct OrderedProgram {
  std::string name;  // of its output's file
  CommandWords words;
  bool is_server = false;
  std::string flow{};  // empty for a server that has several
  std::string records{};
  double delay = 0;  // from when all servers are ready
};

// For a node that is a real host. The lab's node of that name is the near end of the tunnel to it.
struct RealEnd {
  std::string host{};
  std::vector<CommandWords> agent_commands{};
  std::string directory{};
  bool needs_directory = false;
  std::string outer_address{};  // empty to ask it
  std::string near_address{};
  std::string work{};
  CommandWords prepare{};
};

struct OrderedNode {
  std::string name;
  std::string address;     // as the others see it
  std::uint32_t link = 0;  // that has its condition; forward is its egress
  std::string hosts{};     // its /etc/hosts
  Environment environment{};
  std::vector<std::size_t> programs{};  // a server is first
  RealEnd real{};

  bool is_real() const noexcept { return !real.host.empty(); }
};

struct OrderedFlow {
  static constexpr std::size_t nobody = ~std::size_t{0};

  std::string name;
  std::size_t client = 0;  // nodes
  std::size_t server = nobody;
  std::size_t client_program = 0;
  std::size_t server_program = nobody;
  bool in_detail = false;  // even if it goes well
};

struct Order {
  std::string name;
  std::string folder;  // for the results
  std::string work;    // has the topology, and all that is not kept
  std::vector<OrderedNode> nodes{};
  std::vector<OrderedProgram> programs{};
  std::vector<OrderedFlow> flows{};
  CommandWords prepare{};
  Environment environment{};  // for that

  bool is_paced = false;  // the programs' delays stretch while the machine is busy
  double timeout = 0;
  double step_timeout = 0;
  std::uint16_t ready_port = 0;  // 0 for any
  std::string ready_output{};
  double ready_timeout = 0;
  bool must_be_ready = false;          // or else the clients start all the same
  std::vector<int> server_statuses{};  // that are accepted
  std::uint64_t max_output = 0;
  std::uint64_t max_processes = 0;

  double max_lateness = 0;          // as the user gave it; 0 if the paths decide
  bool lacks_rate = false;          // some way of some flow does
  bool is_roomy = false;            // with memory for bursts
  std::int64_t clock_shift_ns = 0;  // from this machine's wall clock to that of the merged log
};

std::string encode(const Order& order);
Order decode_order(const std::string& text);

}  // namespace linksmith::matrix
