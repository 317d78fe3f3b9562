#include "report/junit.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/markup.h"

namespace linksmith::inline report {

std::string as_junit(const std::string& suite, Duration duration, std::span<const TestCase> cases) {
  using enum TestCase::Outcome;
  const auto count = [&](TestCase::Outcome outcome) {
    return std::ranges::count(cases, outcome, &TestCase::outcome);
  };
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
      escaped(suite), cases.size(), count(failed), count(broken), count(skipped), to_seconds(duration));
  for (const auto& [group, name, outcome, message, seconds] : cases) {
    constexpr auto tags = std::to_array<std::string_view>({"", "failure", "error", "skipped"});
    const std::string_view tag = tags[static_cast<std::size_t>(outcome)];
    text += fmt::format("    <testcase classname=\"{}\" name=\"{}\"{}>{}</testcase>\n", escaped(group),
                        escaped(name), seconds ? fmt::format(" time=\"{:.3f}\"", *seconds) : "",
                        tag.empty() ? "" : fmt::format("<{} message=\"{}\"/>", tag, escaped(message)));
  }
  return text + "  </testsuite>\n</testsuites>\n";
}

}  // namespace linksmith::inline report
