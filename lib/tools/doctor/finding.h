// What the doctor finds on a machine. It only reads, and gives the commands for the user to run.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/doctor/poll_gaps.h"

namespace linksmith::doctor {

struct Finding {
  std::string_view topic;
  std::string text;
  std::vector<std::string> commands{};  // that mend it; none if it is no problem
};

struct Diagnosis {
  std::vector<Finding> findings;
  std::vector<PollGaps> gaps;

  std::size_t problems() const;
};

// `root` holds proc and sys.

// Huge pages, the IOMMU, and each NIC.
std::vector<Finding> nic_findings(const std::filesystem::path& root);
// Isolation, the governor and the clock, for workers on these CPUs, and what was measured there.
std::vector<Finding> cpu_findings(const std::filesystem::path& root, std::span<const PollGaps> gaps);

// The commands that start the kernel with these arguments, on Debian. `name` is for their file.
std::vector<std::string> boot_with(std::string_view name, std::string_view arguments);

// The last isolated CPU that this process can have, or else the last of `allowed`.
unsigned likely_worker_cpu(const std::vector<unsigned>& allowed);
// Examines this machine, and watches a poll loop on each of the CPUs for `duration`.
Diagnosis diagnose(std::span<const unsigned> cpus, Duration duration);

std::string diagnosis_as_text(const Diagnosis& diagnosis);
std::string diagnosis_as_json(const Diagnosis& diagnosis);

}  // namespace linksmith::doctor
