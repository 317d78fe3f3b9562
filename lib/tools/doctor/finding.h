// The checks of `linksmith doctor`. They change nothing, and suggest commands for the user to run.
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
  std::vector<std::string> commands{};  // the commands that fix the problem; empty if there is none
};

struct Diagnosis {
  std::vector<Finding> findings;
  std::vector<PollGaps> gaps;

  std::size_t problems() const;
};

// `root` is the folder that contains proc and sys.

// Checks huge pages, the IOMMU and each NIC.
std::vector<Finding> nic_findings(const std::filesystem::path& root);
// Checks CPU isolation, the governor, the clock source and the poll gaps, for the CPUs in `gaps`.
std::vector<Finding> cpu_findings(const std::filesystem::path& root, std::span<const PollGaps> gaps);

// The Debian commands that add `arguments` to the kernel command line. `name` names the grub.d file.
std::vector<std::string> boot_with(std::string_view name, std::string_view arguments);

// The last isolated CPU that this process may use, or else the last CPU in `allowed`.
unsigned likely_worker_cpu(const std::vector<unsigned>& allowed);
// Examines this machine, and watches a poll loop on each of the CPUs for `duration`.
Diagnosis diagnose(std::span<const unsigned> cpus, Duration duration);

std::string diagnosis_as_text(const Diagnosis& diagnosis);
std::string diagnosis_as_json(const Diagnosis& diagnosis);

}  // namespace linksmith::doctor
