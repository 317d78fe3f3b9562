#include "runtime/emulator/flap_damper.h"

#include <fmt/format.h>

#include <utility>

namespace linksmith::inline emulator {
namespace {

constexpr Duration damping_period = std::chrono::minutes(1);
constexpr unsigned undamped_lines = 10;

}  // namespace

void FlapDamper::tell(std::string line, Time now, std::vector<std::string>& news) {
  tick(now, news);
  if (now >= period_end_) {
    period_end_ = now + damping_period;
    allowance_ = undamped_lines;
  }
  if (allowance_ == 0) {
    ++held_;
    latest_ = std::move(line);
    return;
  }
  --allowance_;
  news.push_back(std::move(line));
}

void FlapDamper::tick(Time now, std::vector<std::string>& news) {
  if (held_ == 0 || now < period_end_) return;
  news.push_back(held_ == 1 ? latest_
                            : fmt::format("{} (the last of {} changes in a minute)", latest_, held_));
  held_ = 0;
  period_end_ = now + damping_period;
}

}  // namespace linksmith::inline emulator
