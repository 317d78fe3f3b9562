// The configuration that a lab process receives along with its topology. Times are in seconds.
#pragma once

#include <string>
#include <vector>

#include "core/process/job.h"
#include "runtime/agent_client/via.h"

namespace linksmith::matrix {

struct ProgramConfig {
  std::string name;  // names the program's output file
  CommandWords words;
  bool is_server = false;
  std::string flow{};  // the pair's name; empty for a server in several pairs
  std::string records{};
  double delay = 0;  // start delay, counted from when all servers are ready
};

// Settings for a node that is a real host. The lab's node of the same name is the local tunnel endpoint.
struct RealHostConfig {
  std::string host{};
  std::vector<CommandWords> agent_commands{};
  std::string directory{};
  bool needs_directory = false;
  std::string outer_address{};  // the tunnel's remote endpoint; empty to ask the agent
  std::string near_address{};
  std::string work{};
  CommandWords prepare{};
};

struct NodeConfig {
  std::string name;
  std::string address;     // as the other nodes see it
  std::uint32_t link = 0;  // the link that applies the node's condition; forward is egress
  std::string hosts{};     // the content of the node's /etc/hosts
  Environment environment{};
  std::vector<std::size_t> programs{};  // indexes into LabConfig::programs; any server is first
  RealHostConfig real{};

  bool is_real() const noexcept { return !real.host.empty(); }
};

struct PairConfig {
  static constexpr std::size_t no_index = ~std::size_t{0};

  std::string name;
  std::size_t client = 0;  // with `server`, indexes into LabConfig::nodes
  std::size_t server = no_index;
  std::size_t client_program = 0;
  std::size_t server_program = no_index;
  bool in_detail = false;  // keep plots, events and output even if the pair passes
};

struct LabConfig {
  std::string name;
  std::string folder;  // for the results
  std::string work;    // temporary folder, with the topology and scratch files
  std::vector<NodeConfig> nodes{};
  std::vector<ProgramConfig> programs{};
  std::vector<PairConfig> flows{};
  CommandWords prepare{};
  Environment environment{};  // for `prepare`

  bool is_paced = false;  // delay the clients' starts further while the machine is busy
  double timeout = 0;
  double step_timeout = 0;
  std::uint16_t ready_port = 0;  // 0 for any
  std::string ready_output{};
  double ready_timeout = 0;
  bool must_be_ready = false;          // if false, clients start even if a server is not ready
  std::vector<int> server_statuses{};  // accepted exit statuses
  std::uint64_t max_output = 0;
  std::uint64_t max_processes = 0;

  double max_lateness = 0;          // the user's limit; 0 to derive it from the paths
  bool lacks_rate = false;          // some direction of some pair has no rate limit
  bool is_roomy = false;            // use large rings, to absorb bursts
  std::int64_t clock_shift_ns = 0;  // add to this host's wall clock to get the merged log's time
};

std::string encode(const LabConfig& config);
LabConfig decode_lab_config(const std::string& text);

}  // namespace linksmith::matrix
