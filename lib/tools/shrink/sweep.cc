// The sweep: runs the test once for each packet, and drops only that packet.

#include <fmt/format.h>

#include <set>

#include "core/files/output_file.h"
#include "core/units.h"
#include "report/json.h"
#include "report/table.h"
#include "tools/shrink/description.h"
#include "tools/shrink/shrink_job.h"

namespace linksmith::shrink {
namespace {

struct SweptPacket {
  std::uint64_t packet;
  std::string_view result;
  TestRun run;  // the first run with this packet lost
};

SweptPacket lose(const ShrinkJob& shrink_job, const ImpairedRun& impaired_run, std::uint64_t packet) {
  const std::filesystem::path topology =
      impaired_run.save({{0, packet}}, shrink_job.scratch_folder() / "candidate");
  SweptPacket row{packet, "pass", shrink_job.runner.run(topology)};
  if (row.run.failed()) row.result = "fail";
  for (unsigned run = 1; row.result == "fail" && run < shrink_job.confirmations; ++run) {
    if (!shrink_job.runner.run(topology).failed()) row.result = "flaky";
  }
  if (row.run.pattern_losses[impaired_run.tracks()[0].direction] == 0) row.result = "not sent";
  return row;
}

}  // namespace

Answer sweep(const ShrinkJob& shrink_job, std::size_t direction, const std::vector<Range>& packets) {
  const Baseline baseline = run_baseline(shrink_job);
  if (baseline.verdict) return *baseline.verdict;
  const ImpairedRun impaired_run(shrink_job.topology, direction);
  std::vector<SweptPacket> rows;
  std::string why_unfinished;
  try {
    for (const Range& range : packets) {
      for (std::uint64_t packet = range.first; packet <= range.last; ++packet) {
        rows.push_back(lose(shrink_job, impaired_run, packet));
        shrink_job.tell(fmt::format("packet {}: {}", packet, rows.back().result));
      }
    }
  } catch (const SearchAborted& cause) {
    why_unfinished = fmt::format("The rest was not tried, since {}.\n", cause.what());
  }

  Table table({"lost", "result", "status", "seconds", "beyond none"}, 2);
  table.add({"none", "pass", "0", fmt::format("{:.3f}", baseline.seconds), ""});
  std::string csv =
      fmt::format("packet,result,status,duration_s,valid\r\nnone,pass,0,{:.6f},\r\n", baseline.seconds);
  Json listed = Json::array();
  std::set<Impairment> fatal;
  for (const auto& [packet, result, run] : rows) {
    const std::string status = run.status ? std::to_string(*run.status) : "timeout";
    table.add({std::to_string(packet), std::string(result) + (run.valid ? "" : " (not valid)"), status,
               fmt::format("{:.3f}", run.seconds), fmt::format("{:+.3f}", run.seconds - baseline.seconds)});
    csv += fmt::format("{},{},{},{:.6f},{}\r\n", packet, result, status, run.seconds, run.valid);
    listed.push_back({{"packet", packet},
                      {"result", result},
                      {"status", or_null(run.status)},
                      {"duration_s", run.seconds},
                      {"valid", run.valid}});
    if (result == "fail" && fatal.insert({0, packet}).second)
      impaired_run.save({{0, packet}}, shrink_job.folder / fmt::format("packet-{}", packet));
  }
  write_file(shrink_job.folder / "sweep.csv", csv);
  const auto count = [&](std::string_view result) {
    return std::ranges::count(rows, result, &SweptPacket::result);
  };
  std::string account =
      fmt::format("the test passed with {} of the packets lost in turn, and was flaky with {}", count("pass"),
                  count("flaky"));
  if (count("flaky") == 0)
    account =
        count("pass") == 0 ? "no packet was lost" : "the test passed whichever of these packets was lost";
  if (!fatal.empty())
    account = "fails when " + described(impaired_run, {fatal.begin(), fatal.end()}) +
              (fatal.size() > 1 ? ", each alone" : "");
  Answer answer{why_unfinished.empty() ? Answer::Kind::swept : Answer::Kind::unfinished,
                account,
                table.text() + '\n' + why_unfinished,
                {{"direction", side_names[direction % 2]},
                 {"link", shrink_job.topology.links[direction / 2].id()},
                 {"unimpaired_duration_s", baseline.seconds},
                 {"sweep", listed}}};
  if (const auto first = std::ranges::find(rows, "fail", &SweptPacket::result); first != rows.end())
    answer.more += fmt::format(
        "To see it:\n  {}\n",
        command_to_repeat(shrink_job,
                          shrink_job.folder / fmt::format("packet-{}", first->packet) / "topology.yaml",
                          first->run));
  return answer;
}

}  // namespace linksmith::shrink
