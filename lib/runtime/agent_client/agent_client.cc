#include "runtime/agent_client/agent_client.h"

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "core/json.h"
#include "core/machine.h"
#include "core/units.h"

namespace linksmith::inline agent_client {

void AgentClient::call(std::span<const std::size_t> agents, std::string_view method,
                       const AgentPool::Params& params, const AgentPool::Take& take) {
  pool_.call(agents, method, params, take);
  after_call();
}

Json AgentClient::call(std::size_t agent, std::string_view method, const Json& params) {
  Json answer;
  call(
      {&agent, 1}, method, [&](std::size_t) { return params.is_null() ? Json::object() : params; },
      [&](std::size_t, const Json& result) { answer = result; });
  return answer;
}

void AgentClient::restart(std::size_t agent) {
  std::erase_if(jobs_, [&](const auto& entry) { return entry.second.agent == agent; });
  pool_.renew(agent);
}

JobId AgentClient::launch(std::size_t agent, const CommandWords& command, const Environment& environment,
                          const std::string& service) {
  return launch(agent, Json{{"command", command}, {"environment", environment}, {"service", service}});
}

JobId AgentClient::launch(std::size_t agent, const Json& work) {
  Json params = {{"job", ++last_job_}};
  params.update(work);
  const Time asked = machine_time();
  call(agent, "launch", params);
  jobs_.emplace(last_job_, RemoteJob{agent, asked + (machine_time() - asked) / 2});
  return last_job_;
}

std::string AgentClient::ending_of(const RemoteJob& job, Duration timeout) const {
  if (job.status) return exit_status_text(*job.status) + error_suffix(job.said);
  if (!loss(job.agent).empty()) return "was lost, since " + loss(job.agent);
  return "did not end within " + to_text(timeout) + error_suffix(job.said);
}

void AgentClient::listen(std::size_t agent, Duration timeout) {
  std::set<std::size_t> busy{agent};
  for (const auto& [id, each] : jobs_) busy.insert(each.agent);
  if (!loss(agent).empty()) std::this_thread::sleep_for(timeout);
  const auto params = [&](std::size_t asked) -> Json {
    return {{"wait_s", asked == agent ? to_seconds(timeout) : 0}};
  };
  call(std::vector(busy.begin(), busy.end()), "news", params, [&](std::size_t, const Json& all) {
    for (const Json& news : all) {
      RemoteJob& job = jobs_.at(news.at("job"));
      for (const Json& line : news.at("lines")) {
        if (job.lines.size() <= RemoteJob::most_lines) job.lines.emplace_back(line.at(0), line.at(1));
      }
      job.said = news.at("said");
      if (!news.contains("status")) continue;
      job.status = news["status"];
      job.ended = job.launched + from_seconds(news.at("duration_s"));
    }
  });
}

void AgentClient::stop(JobId id) { call(job(id).agent, "stop", {{"job", id}}); }

RemoteJob AgentClient::forget(JobId id) {
  RemoteJob gone = std::move(jobs_.extract(id).mapped());
  const auto take = [&](std::size_t, const Json& remains) {
    gone.said = remains.at("said");
    for (const auto& [file, content] : remains.at("files").items())
      gone.files[file] = content.is_null()
                             ? std::nullopt
                             : std::optional(boost::algorithm::unhex(content.get<std::string>()));
  };
  call({&gone.agent, 1}, "forget", [&](std::size_t) { return Json{{"job", id}}; }, take);
  return gone;
}

void AgentClient::forget_all() {
  for (const auto& [id, each] : jobs_) stop(id);
  while (!jobs_.empty()) forget(jobs_.begin()->first);
}

RemoteJob AgentClient::finish(JobId id, Time deadline, const std::function<bool()>& is_interrupted) {
  while (!is_over(id) && machine_time() < deadline && !is_interrupted())
    listen(job(id).agent, std::min<Duration>(std::chrono::milliseconds(100), deadline - machine_time()));
  return forget(id);
}

void AgentClient::set_cleanup_steps(std::size_t agent, std::span<const CleanupStep> steps) {
  Json all = Json::array();
  for (const auto& [command, environment, timeout] : steps)
    all.push_back({{"command", command}, {"environment", environment}, {"timeout_s", to_seconds(timeout)}});
  call(agent, "bequeath", {{"steps", all}});
}

}  // namespace linksmith::inline agent_client
