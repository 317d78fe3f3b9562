#include "runtime/agent/service.h"

#include <unistd.h>

#include <cstdio>

#include "core/error.h"
#include "core/machine.h"
#include "runtime/agent/file_transfer.h"
#include "runtime/agent/job_runner.h"
#include "runtime/agent/messages.h"

namespace linksmith::inline agent {
namespace {

class AgentService {
 public:
  AgentService() {
    job_runner_.add_methods(methods_);
    file_transfer_.add_methods(methods_);
  }

  void serve() {
    constexpr std::size_t longest_request = 64 * mebibyte;
    std::string input;
    std::vector<char> block(64 * kibibyte);
    while (true) {
      if (prober_) prober_->run([] { return false; }, never, STDIN_FILENO);
      if (!prober_ && !job_runner_.work_until_readable(STDIN_FILENO)) return;
      const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
      if (size <= 0) return;
      std::size_t from = input.size();
      input.append(block.data(), static_cast<std::size_t>(size));
      for (std::size_t end = 0; (end = input.find('\n', std::exchange(from, 0))) != std::string::npos;
           input.erase(0, end + 1))
        answer(std::string_view(input).substr(0, end));
      if (input.size() > longest_request) throw InputError("a request is over 64 MiB");
    }
  }

 private:
  void answer(std::string_view request) {
    Caller caller;
    const std::string reply = answer_rpc(request, methods_, caller);
    checked(std::fwrite(reply.data(), 1, reply.size(), stdout) == reply.size() ? std::fflush(stdout) : -1,
            "write to standard output");
  }

  SocketProber& prober() {
    if (!prober_) throw InputError("call 'listen' first");
    return *prober_;
  }

  Json listen(const Json& params) {
    streams_.clear();
    if (!prober_.emplace(params.at("port").get<std::uint16_t>()).add_host(open_udp_socket)) prober_.reset();
    return prober_.has_value();
  }

  static Json hello() {
    return {{"version", agent_protocol},
            {"program", "linksmith-agent " LINKSMITH_VERSION},
            {"clock", clock_name()},
            {"interfaces", host_interfaces()}};
  }

  Json prepare(const Json& params) {
    constexpr std::uint32_t most_streams = 1'000'000;
    const std::uint32_t count = params.at("count");
    if (count > most_streams) throw InputError("a measurement has at most a million streams");
    for (const Json& interface : params.value("shun", Json::array()))
      prober().ignore_interface({0, interface});
    std::vector<SocketStream> streams = params.at("streams");
    streams_.clear();
    prober().prepare(params.at("first"), count, streams);
    streams_ = std::move(streams);
    return nullptr;
  }

  // Returns within 250 ms, so that the client can treat a long silence as a failure.
  Json wait(const Json& params) {
    const bool for_arrivals = params.value("arrivals", false);
    if (for_arrivals && !std::exchange(draining_, true)) prober().expect_no_more();
    const auto done = [&] { return for_arrivals ? prober().has_finished() : prober().has_sent_all(); };
    if (!done()) prober().run(done, machine_time() + std::chrono::milliseconds(250));
    return done();
  }

  Json finish() {
    prober().receive();
    Json results = {{"sent", Json::array()}, {"received", Json::array()}, {"sightings", Json::array()}};
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (streams_[i].source) results["sent"].push_back({streams_[i].index, prober().sending(i)});
      if (streams_[i].sink) results["received"].push_back({streams_[i].index, prober().receiving(i)});
    }
    for (const auto& [index, interface_id] : prober().stray_arrivals())
      results["sightings"].push_back({index, interface_id.interface});
    streams_.clear();
    prober().prepare(0, 0, {});
    return results;
  }

  Json start() {
    draining_ = false;
    prober().start();
    return nullptr;
  }

  std::optional<SocketProber> prober_;
  std::vector<SocketStream> streams_;
  bool draining_ = false;
  // Declared first and so destroyed last: the tunnel process cannot exit until the jobs are reaped.
  FileTransfer file_transfer_{&job_runner_};
  JobRunner job_runner_;
  RpcMethods methods_{
      {"hello", {{}, [](const Json&, Caller&) { return hello(); }}},
      {"listen", {{"port"}, [this](const Json& params, Caller&) { return listen(params); }}},
      {"time", {{}, [](const Json&, Caller&) -> Json { return machine_time().time_since_epoch().count(); }}},
      {"prepare",
       {{"first", "count", "streams", "shun"},
        [this](const Json& params, Caller&) { return prepare(params); }}},
      {"start", {{}, [this](const Json&, Caller&) { return start(); }}},
      {"wait", {{"arrivals"}, [this](const Json& params, Caller&) { return wait(params); }}},
      {"finish", {{}, [this](const Json&, Caller&) { return finish(); }}}};
};

}  // namespace

void serve_as_agent() { AgentService().serve(); }

}  // namespace linksmith::inline agent
