#include "tools/matrix/agent_link.h"

#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/stop_signal.h"
#include "core/units.h"

namespace linksmith::matrix {

AgentLink::AgentLink(std::string host, std::vector<CommandWords> commands, bool to_clean_up)
    : AgentClient(to_clean_up ? AgentPool::StopPolicy::end_nothing : AgentPool::StopPolicy::end_logins),
      host_(std::move(host)) {
  pool().add(host_, std::move(commands));
}

Json AgentLink::call(std::string_view method, const Json& params) {
  return AgentClient::call(only, method, params);
}

void AgentLink::after_call() {
  if (is_lost()) throw HostLost(loss(only));
}

std::map<std::string, std::string> AgentLink::open(const std::string& run_folder,
                                                   const std::string& directory, bool must_enter,
                                                   bool in_private) {
  const Json answer =
      call("open", {{"run_folder", run_folder}, {"directory", directory}, {"private", in_private}});
  if (must_enter && !answer.at("entered"))
    throw HostLost(fmt::format("'{}' has no directory {}", host_, directory));
  return answer.at("machine");
}

AgentLink::Load AgentLink::load() {
  const auto wall_clock = [] { return Duration(std::chrono::system_clock::now().time_since_epoch()); };
  const Duration asked = wall_clock();
  const Json answer = call("load", {});
  const Duration doubt = (wall_clock() - asked) / 2;
  const Duration shift = asked + doubt - Duration(answer.at("wall_clock_ns").get<Duration::rep>());
  // A clock offset within half the RTT is measurement error, and counts as zero.
  return {{answer.at("idle_ticks"), answer.at("ticks")},
          answer.at("cpus"),
          answer.at("memory_bytes"),
          abs(shift) <= doubt ? Duration{} : shift};
}

std::string AgentLink::run_step(const CommandWords& words, const Environment& environment, Duration timeout,
                                bool stoppable) {
  if (words.empty()) return "";
  const auto is_stopped = [&] { return stoppable && stop_signal() != 0; };
  const RemoteJob step = finish(launch(only, words, environment), machine_time() + timeout, is_stopped);
  if (step.status == 0) return "";
  return !step.status && is_stopped() ? "was interrupted" + error_suffix(step.said)
                                      : ending_of(step, timeout);
}

void AgentLink::store(const std::string& path, std::string_view bytes) {
  do {
    const std::string part(bytes.substr(0, mebibyte));
    call("store", {{"path", path}, {"bytes", boost::algorithm::hex(part)}});
    bytes.remove_prefix(part.size());
  } while (!bytes.empty());
}

void AgentLink::fetch(const std::string& path, const std::filesystem::path& here) {
  std::ofstream file(here, std::ios::binary);
  for (std::size_t offset = 0, size = mebibyte; size == mebibyte && file; offset += size) {
    const std::string part =
        boost::algorithm::unhex(call("fetch", {{"path", path}, {"offset", offset}}).get<std::string>());
    size = part.size();
    file << part;
  }
  checked(file.flush() ? 0 : -1, "write " + here.string());
}

}  // namespace linksmith::matrix
