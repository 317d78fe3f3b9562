#include "runtime/agent/tool_output.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/process/child_process.h"
#include "core/rpc/protocol.h"
#include "core/units.h"

namespace linksmith::inline agent {
namespace {

void print_line(const Json& line) {
  fmt::print("{}", rpc_line(line));
  checked(std::fflush(stdout), "write to standard output");
}

}  // namespace

void print_active() { print_line({{"active", true}}); }

void print_metric(std::string_view name, double value, std::string_view unit, std::string_view better) {
  print_line({{"metric", name}, {"value", value}, {"unit", unit}, {"better", better}});
}

void print_sample(const std::map<std::string, double>& values, std::optional<double> time) {
  Json line = {{"sample", values}};
  if (time) line["time_s"] = *time;
  print_line(line);
}

CommandOutput output_of_command(const std::vector<std::string>& words) {
  const Descriptor file(checked(memfd_create("output", MFD_CLOEXEC), "keep a command's output"));
  const int status = ChildProcess(words, {.output = file.get(), .errors = file.get()}).final_status();
  return {status, text_in(fmt::format("/proc/self/fd/{}", file.get()))};
}

std::string text_in(const std::filesystem::path& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

std::string count_text(const ToolValues& inputs, const char* name) {
  return std::to_string(parse_count(inputs.at(name)));
}

double sum_after(std::string_view text, std::string_view label) {
  double sum = 0;
  for (std::size_t at = 0; (at = text.find(label, at)) != std::string::npos;) {
    at += label.size();
    sum += std::strtod(std::string(text.substr(at, 40)).c_str(), nullptr);
  }
  return sum;
}

}  // namespace linksmith::inline agent
