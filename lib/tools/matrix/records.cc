#include "tools/matrix/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <optional>

#include "core/stop_signal.h"

namespace linksmith::matrix {
namespace {

constexpr std::size_t longest_record = 64 * kibibyte;

constexpr bool is_blank(char c) noexcept { return c == ' ' || c == '\t' || c == '\r'; }

std::string_view take_word(std::string_view& text) noexcept {
  const auto* const start = std::ranges::find_if_not(text, is_blank);
  const auto* const end = std::find_if(start, text.end(), is_blank);
  text = {end, text.end()};
  return {start, end};
}

std::optional<double> number_in(std::string_view text) noexcept {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number)
                                                                            : std::nullopt;
}

// Parses and logs one record. Returns an error message, or null on success.
const char* take_record(std::string_view line, const RecordSource& source, LogSorter& log,
                        std::string& rest) {
  const std::optional<double> seconds = number_in(take_word(line));
  const std::array words{take_word(line), take_word(line), take_word(line)};
  if (!seconds) return "it does not begin with a time in seconds, such as 12.5";
  if (words[2].empty()) return "it lacks some of TIME NODE FLOW EVENT";
  if (*seconds < 0 || *seconds > to_seconds(latest_log_time) / 2)
    return "its time is not Unix time in seconds, nor seconds since the program's start";
  constexpr double first_unix_time = 1e9;
  const Duration time = std::chrono::microseconds(std::llround(*seconds * 1e6)) +
                        (*seconds < first_unix_time ? source.started : source.clock_shift);
  while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
  rest.assign(words[0]).append(" ").append(words[1]).append(" ").append(words[2]).append(line);
  if (words[1] != source.lab_spec) rest.append(" run=").append(source.lab_spec);
  // Replace control characters: grep would treat the log as binary, and a terminal would interpret them.
  std::ranges::replace_if(rest, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string_view logged = log.add(time, rest);
  if (RecordDigest* const digest = source.digest_of(words[1])) {
    digest->add(time, words[2], line);
    digest->events.add(logged);
  }
  return nullptr;
}

}  // namespace

void RecordDigest::add(Duration time, std::string_view event, std::string_view values) {
  constexpr std::size_t most_kinds = 50;
  constexpr std::size_t most_value_series = 24;
  constexpr std::size_t longest_name = 60;
  event = event.substr(0, longest_name);
  auto kind = kinds_.find(event);
  if (kind == kinds_.end())
    kind = kinds_.try_emplace(std::string(kinds_.size() < most_kinds ? event : "(others)")).first;
  ++kind->second.count;
  const Duration offset = std::max(time - start_, Duration{});
  kind->second.times.add(offset, 1);
  for (std::string_view word; kind->first == event && !(word = take_word(values)).empty();) {
    const std::size_t equals = word.find('=');
    const std::optional<double> number =
        equals > longest_name ? std::nullopt : number_in(word.substr(equals + 1));
    if (!number) continue;
    auto series = kind->second.values.find(word.substr(0, equals));
    if (series == kind->second.values.end()) {
      if (value_series_ == most_value_series) continue;
      ++value_series_;
      series = kind->second.values.try_emplace(std::string(word.substr(0, equals))).first;
    }
    series->second.add(offset, *number);
  }
}

void RecordDigest::report(FlowOutcome& outcome) const {
  for (const auto& [event, kind] : kinds_) {
    outcome.records[event] = kind.count;
    outcome.curves.push_back(kind.times.curve("records", event, Series::Summary::sum_a_second, {}));
    for (const auto& [key, series] : kind.values)
      outcome.curves.push_back(
          series.curve("value", fmt::format("{} {}", event, key), Series::Summary::mean, {}));
  }
}

std::uint64_t read_records(const RecordSource& source, LogSorter& log, std::vector<std::string>& warnings) {
  // The program may have replaced the file with anything, such as a FIFO.
  if (std::error_code absent; !is_regular_file(source.path, absent)) return 0;
  if (file_size(source.path) > most_record_bytes) {
    warnings.push_back(source.name + ": its records were left out, since they come to over 4 GiB");
    return 0;
  }
  std::ifstream file(source.path);
  std::vector<char> buffer(longest_record);
  std::string rest;
  std::string first_fault;
  std::uint64_t good = 0;
  std::uint64_t bad = 0;
  for (std::uint64_t number = 1; file.peek() != EOF; ++number) {
    const bool fits = file.getline(buffer.data(), std::ssize(buffer)).good() || file.eof();
    std::string_view line(buffer.data(), static_cast<std::size_t>(file.gcount()) - (file.good() ? 1 : 0));
    if (!fits) {
      file.clear();
      file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
    if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    if (std::string_view copy = line, first = take_word(copy); first.empty() || first[0] == '#') continue;
    const char* const fault = fits ? take_record(line, source, log, rest) : "it is over 64 KiB long";
    if (fault == nullptr) ++good;
    if (fault != nullptr && bad++ == 0) first_fault = fmt::format("line {}: {}", number, fault);
    if (number % 100'000 == 0) throw_if_stopped();
  }
  if (bad != 0)
    warnings.push_back(fmt::format("{}: {} of its lines of records were left out; the first is {}",
                                   source.name, bad, first_fault));
  return good;
}

}  // namespace linksmith::matrix
