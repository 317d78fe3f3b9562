#include "tools/verify/session.h"

#include <fmt/format.h>

#include "core/machine.h"
#include "core/spelling.h"
#include "report/console.h"

namespace linksmith::verify {

Session::Session(Mode mode, const VerifySettings& verify_settings, const Topology& expected,
                 std::optional<Topology> actual, const ReportFiles& files)
    : expectation_(expected), result_{mode, verify_settings, expected, std::move(actual)} {
  result_.checks = expectation_.reader_checks();
  const auto is_later = [](const ScheduledChange& event) { return event.at > Duration::zero(); };
  if (!result_.verify_settings.whole_schedule && std::ranges::any_of(expected.events, is_later)) {
    result_.warnings.push_back(fmt::format(
        "{}: its events were left out, so the network was measured as it starts{}",
        expected.source->path.string(), mode == Mode::external ? "" : "; --check-schedule checks them too"));
  }
  std::vector<std::filesystem::path> taken;
  for (const Topology* const topology : {&expected, &result_.built()})
    std::ranges::transform(topology->inputs(), std::back_inserter(taken), &InputDigest::path);
  if (files.junit) junit_.emplace(*files.junit, taken);
  if (files.html) html_.emplace(*files.html, taken);
}

void Session::measure(ProbeNetwork& network) {
  const StatusLine status;
  const Time started = machine_time();
  const auto show = [&](Quantity quantity, std::size_t count, int attempt) {
    status.show(fmt::format("{:.0f} s: measuring {} on {} path{}{}", to_seconds(machine_time() - started),
                            name_of(quantity, quantity_names), count, count == 1 ? "" : "s",
                            attempt == 1 ? "" : fmt::format(", attempt {}", attempt)));
  };
  result_.checks = verify(expectation_, network, result_.verify_settings, show, &result_.built());
  result_.duration = machine_time() - started;
}

void Session::write_reports() {
  for (const auto& [file, form] :
       {std::pair{&junit_, &verification_as_junit}, {&html_, &verification_as_html}}) {
    if (!*file) continue;
    (*file)->write(form(result_));
    (*file)->commit();
  }
}

}  // namespace linksmith::verify
