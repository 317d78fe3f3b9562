// Helpers for the built-in tools: printing their JSON lines, and running and parsing other programs.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/agent/tool.h"

namespace linksmith::inline agent {

void print_active();
// `better` is "higher", "lower" or "neither".
void print_metric(std::string_view name, double value, std::string_view unit,
                  std::string_view better = "neither");
// `time` is in seconds from the tool's start, and defaults to the current time.
void print_sample(const std::map<std::string, double>& values, std::optional<double> time = {});

struct CommandOutput {
  int status;
  std::string text;  // standard output and standard error
};

CommandOutput output_of_command(const std::vector<std::string>& words);

// Reads a file up to its first null byte. Empty if the file cannot be read.
std::string text_in(const std::filesystem::path& path);

// Formats the count input `name` as a plain decimal number, for another program's command line.
std::string count_text(const ToolValues& inputs, const char* name);

// The sum of the numbers that come right after `label`, with or without blanks between.
double sum_after(std::string_view text, std::string_view label);

}  // namespace linksmith::inline agent
