#include "tools/doctor/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/machine.h"
#include "report/json.h"

namespace linksmith::doctor {

std::size_t Diagnosis::problems() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(findings, [](const Finding& each) { return !each.commands.empty(); }));
}

std::vector<std::string> boot_with(std::string_view name, std::string_view arguments) {
  return {
      fmt::format(
          R"(echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {}"' | sudo tee /etc/default/grub.d/linksmith-{}.cfg)",
          arguments, name),
      "sudo update-grub  # it holds from the next boot"};
}

std::string diagnosis_as_text(const Diagnosis& diagnosis) {
  std::string text;
  std::map<std::vector<std::string>, std::string> first_topics;  // by commands
  for (const Finding& finding : diagnosis.findings) {
    text += fmt::format("{:<8} {:<15} {}\n", finding.commands.empty() ? "ok" : "PROBLEM", finding.topic,
                        finding.text);
    if (const auto [first, is_new] = first_topics.emplace(finding.commands, finding.topic);
        !is_new && !finding.commands.empty()) {
      text += fmt::format("{:<11}# as for {}\n", "", first->second);
      continue;
    }
    for (const std::string& command : finding.commands) text += fmt::format("{:<11}{}\n", "", command);
  }
  const std::size_t count = diagnosis.problems();
  if (count == 0) return text + "\nNo problems.\n";
  return fmt::format("{}\n{} {}, each with the commands that mend it. Nothing was changed.\n", text, count,
                     count == 1 ? "problem" : "problems");
}

std::string diagnosis_as_json(const Diagnosis& diagnosis) {
  Json findings = Json::array();
  for (const Finding& finding : diagnosis.findings)
    findings.push_back({{"topic", finding.topic},
                        {"ok", finding.commands.empty()},
                        {"text", finding.text},
                        {"commands", finding.commands}});
  Json gaps = Json::array();
  for (const PollGaps& each : diagnosis.gaps) {
    gaps.push_back({{"cpu", each.cpu},
                    {"duration_s", to_seconds(each.watched)},
                    {"lost_over_10us", each.share_of(each.lost_over_10us)},
                    {"lost_over_100us", each.share_of(each.lost_over_100us)},
                    {"longest_ns", each.longest.count()}});
  }
  Json json{{"version", json_version},
            {"problems", diagnosis.problems()},
            {"findings", findings},
            {"poll_gaps", gaps}};
  json.update(json_of_origin({}));
  return json_text(json);
}

unsigned likely_worker_cpu(const std::vector<unsigned>& allowed) {
  std::vector<unsigned> isolated;
  std::ranges::set_intersection(reachable_cpus(), cpus_in(kernel_setting("/sys/devices/system/cpu/isolated")),
                                std::back_inserter(isolated));
  return (isolated.empty() ? allowed : isolated).back();
}

Diagnosis diagnose(std::span<const unsigned> cpus, Duration duration) {
  Diagnosis diagnosis{nic_findings("/"), {}};
  for (const unsigned cpu : cpus) diagnosis.gaps.push_back(measure_poll_gaps(cpu, duration));
  std::ranges::copy(cpu_findings("/", diagnosis.gaps), std::back_inserter(diagnosis.findings));
  return diagnosis;
}

}  // namespace linksmith::doctor
