#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/machine.h"
#include "core/units.h"
#include "tools/doctor/finding.h"

namespace linksmith::doctor {
namespace {

std::string cpus_text(const std::vector<unsigned>& cpus) { return fmt::format("{}", fmt::join(cpus, ",")); }

Finding isolation_finding(const std::filesystem::path& folder, const std::vector<unsigned>& cpus) {
  const std::string list = kernel_setting(folder / "isolated");
  const std::vector<unsigned> isolated = cpus_in(list);
  const std::vector<unsigned> tickless = cpus_in(kernel_setting(folder / "nohz_full"));
  const auto all_in = [&](const std::vector<unsigned>& set) {
    return std::ranges::all_of(cpus, [&](unsigned cpu) { return std::ranges::count(set, cpu) != 0; });
  };
  if (all_in(isolated) && all_in(tickless))
    return {"isolated CPUs", list + ", with no timer tick; a run uses them if --cores names them"};
  // CPU 0 is left for the kernel's housekeeping.
  std::set<unsigned> wanted(cpus.begin(), cpus.end());
  wanted.erase(0);
  if (wanted.empty())
    return {"isolated CPUs", "CPU 0 cannot be isolated; give the workers others, if there are any"};
  wanted.insert(isolated.begin(), isolated.end());
  const std::string text = all_in(isolated)
                               ? list + ", but the timer still ticks there"
                               : fmt::format("{}; other programs may run on CPU {} and make packets late",
                                             list.empty() ? "none" : list, cpus_text(cpus));
  return {"isolated CPUs", text,
          boot_with("cpus", fmt::format("isolcpus={0} nohz_full={0} rcu_nocbs={0}",
                                        cpus_text({wanted.begin(), wanted.end()})))};
}

Finding governor_finding(const std::filesystem::path& folder, const std::vector<unsigned>& cpus) {
  Finding finding{"governor", "none: this kernel does not set the CPUs' frequency"};
  for (const unsigned cpu : cpus) {
    const std::string file = fmt::format("cpu{}/cpufreq/scaling_governor", cpu);
    const std::string governor = kernel_setting(folder / file);
    if (governor.empty()) continue;
    if (governor == "performance") {
      if (finding.commands.empty()) finding.text = governor;
      continue;
    }
    finding.text = governor + ", under which a worker's speed varies";
    finding.commands.push_back("echo performance | sudo tee /sys/devices/system/cpu/" + file);
  }
  return finding;
}

Finding clock_finding(const std::filesystem::path& root) {
  constexpr std::string_view folder = "sys/devices/system/clocksource/clocksource0";
  const std::string source = kernel_setting(root / folder / "current_clocksource");
  // The vDSO reads these clock sources without a system call.
  if (source == "tsc" || source == "kvm-clock" || source == "arch_sys_counter" ||
      source.starts_with("hyperv_clocksource_tsc"))
    return {"clock", source + ", which is fast to read"};
  if (source.empty()) return {"clock", "the kernel does not say which it uses"};
  const std::string text = source + ", which costs a system call for each burst";
  if ((' ' + kernel_setting(root / folder / "available_clocksource") + ' ').find(" tsc ") !=
      std::string::npos)
    return {"clock", text, {fmt::format("echo tsc | sudo tee /{}/current_clocksource", folder)}};
  return {"clock", text + "; the kernel distrusts the TSC, so check the firmware before you overrule it",
          boot_with("clock", "clocksource=tsc tsc=reliable")};
}

Finding gaps_finding(const PollGaps& gaps, const Finding& isolation) {
  Finding finding{
      "poll loop",
      fmt::format(
          "CPU {} lost {} of {} in gaps over 10 us and {} in gaps over 100 us; the longest was {}", gaps.cpu,
          rounded_percent(gaps.share_of(gaps.lost_over_10us)), rounded_time(to_seconds(gaps.watched)),
          rounded_percent(gaps.share_of(gaps.lost_over_100us)), rounded_time(to_seconds(gaps.longest)))};
  // At line rate, a NIC's RX ring fills in little more than 100 us.
  if (gaps.share_of(gaps.lost_over_10us) <= 0.001 && gaps.lost_over_100us == Duration::zero()) return finding;
  finding.text +=
      ". About as many packets will be that late. In a virtual machine, part of it is the host's doing";
  if (gaps.cpu == 0) finding.text += ". CPU 0 cannot be isolated, so give the workers others";
  if (gaps.cpu != 0) finding.commands = isolation.commands;
  if (finding.commands.empty()) {
    const std::string others = gaps.cpu == 0 ? "1" : "0";
    finding.commands = {"sudo systemctl stop irqbalance",
                        fmt::format("echo {} | sudo tee /proc/irq/*/smp_affinity_list", others)};
  }
  return finding;
}

}  // namespace

std::vector<Finding> cpu_findings(const std::filesystem::path& root, std::span<const PollGaps> gaps) {
  std::vector<unsigned> cpus;
  for (const PollGaps& each : gaps) cpus.push_back(each.cpu);
  const std::filesystem::path folder = root / "sys/devices/system/cpu";
  const Finding isolation = isolation_finding(folder, cpus);
  std::vector<Finding> findings{isolation, governor_finding(folder, cpus), clock_finding(root)};
  for (const PollGaps& each : gaps) findings.push_back(gaps_finding(each, isolation));
  return findings;
}

}  // namespace linksmith::doctor
