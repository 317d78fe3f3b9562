// Hosts that are outside linksmith, and labs that are inside it.
#pragma once

#include <nlohmann/json.hpp>
#include <sstream>

#include "system/isolation.h"
#include "system/program.h"

namespace linksmith {

// A network namespace whose eth0 is the far end of the veth `port`.
class Host {
 public:
  Host(const std::string& port, int number) : port_(port) {
    EXPECT_TRUE(keeper_.wait_for("made"));
    output_of({"ip", "link", "add", port, "up", "type", "veth", "peer", "name", "eth0", "netns",
               std::to_string(keeper_.id())});
    output_of(in({"ip", "address", "add", "192.0.2." + std::to_string(number) + "/24", "dev", "eth0"}));
    output_of(
        in({"ip", "address", "add", "2001:db8::" + std::to_string(number) + "/64", "dev", "eth0", "nodad"}));
    output_of(in({"ip", "link", "set", "eth0", "up"}));
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): without a scratch folder, no test can run
  ~Host() { outcome_of({"ip", "link", "delete", port_}); }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  Words in(const Words& command) const {
    return Words{"nsenter", "--net", "--target", std::to_string(keeper_.id())} + command;
  }

 private:
  std::string port_;
  Running keeper_{{"unshare", "--net", "sh", "-c", "echo made; exec sleep 240"}};
};

// The options for one end of two cables between processes.
inline Words memif_ports(const Scratch& files, const std::string& role) {
  const std::string rest = ",role=" + role + ",rsize=14,socket-abstract=no,socket=" + files.path("memif");
  return {"--port=net_memif0,id=0" + rest, "--port=net_memif1,id=1" + rest};
}

// The numbers that follow `label` in `text`.
inline std::vector<double> figures_after(const std::string& label, const std::string& text) {
  std::vector<double> figures;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.starts_with(label)) figures.push_back(std::stod(word.substr(label.size())));
  }
  return figures;
}

// Those that have `mark` in their environment.
inline std::vector<std::filesystem::path> processes_with(const std::string& mark) {
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream environment(entry.path() / "environ");
    for (std::string variable; std::getline(environment, variable, '\0');) {
      if (variable == mark) found.push_back(entry.path());
    }
  }
  return found;
}

inline std::size_t processes_marked(const std::string& mark) { return processes_with(mark).size(); }

class Isolated : public testing::Test {
 protected:
  void SetUp() override {
    if (!isolation_failure().empty()) GTEST_SKIP() << isolation_failure();
  }
};

// `linksmith run` on a topology, ready for commands.
class TestLab {
 public:
  explicit TestLab(const std::string& topology, const Words& options = {}, std::string name = "lab",
                   const Words& wrapper = {})
      : name_(std::move(name)),
        run_(wrapper + linksmith(Words{"run", files.write("net.yaml", topology), "--json", "--name", name_} +
                                 options)) {
    EXPECT_TRUE(run_.ready());
  }

  Words in(const std::string& node, const Words& command) const {
    return linksmith(Words{"exec", node, "--name", name_, "--"} + command);
  }
  std::string shell(const std::string& node, const std::string& script) const {
    return output_of(in(node, {"sh", "-ec", script}));
  }
  Words ctl(const Words& arguments) const {
    return linksmith(Words{"ctl"} + arguments + Words{"--name", name_});
  }
  Json stats() const { return Json::parse(output_of(ctl({"stats", "--json"}))); }

  // A figure of each of the first `count` replies, however late they come.
  std::vector<double> ping(const std::string& node, const Words& arguments,
                           const std::string& figure = "time=", std::size_t count = 5) const {
    const Words command{"ping", "-n", "-i", "0.02", "-w", "100", "-c", std::to_string(count)};
    std::vector<double> figures = figures_after(figure, output_of(in(node, command + arguments)));
    figures.resize(count);
    return figures;
  }

  // In milliseconds, once the neighbours are known: until then, requests wait for ARP too.
  std::vector<double> round_trips(const std::string& node, const Words& arguments) const {
    ping(node, arguments, "time=", 1);
    return ping(node, arguments);
  }

  Running& process() { return run_; }
  Json stop() { return result_in(run_.interrupt()); }

  Scratch files;

 private:
  std::string name_;
  Running run_;
};

inline Json direction_in(const Json& result, const std::string& from, const std::string& to) {
  for (const Json& direction : result.at("directions")) {
    if (direction.at("from") == from && direction.at("to") == to) return direction;
  }
  throw std::runtime_error("there is no direction " + from + "->" + to);
}

}  // namespace linksmith
