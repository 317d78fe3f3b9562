#include <fmt/format.h>

#include <iterator>
#include <vector>

#include "core/spelling.h"
#include "link/packet/datagram.h"
#include "report/json_string.h"
#include "runtime/journal/event_file.h"

namespace linksmith::inline journal {
namespace {

// The parts of a direction's lines that never change, as JSON.
struct Labels {
  std::string direction;
  std::vector<std::string> rules{"null"};
  std::vector<std::string> patterns{"null"};
};

Labels labels_of(const LinkDirection& direction) {
  const DirectionName name = direction.name();
  Labels labels{fmt::format(R"("link":{},"direction":"{}","from":{},"to":{})", json_string(name.link),
                            side_names[direction.side()], json_string(name.from), json_string(name.to))};
  for (const FlowRule& rule : direction.shaping().flows) labels.rules.push_back(json_string(rule.name));
  for (const PatternUse* const use : direction.shaping().all_patterns())
    labels.patterns.push_back(json_string(use->name));
  return labels;
}

std::string_view cause_of(const Event& event) {
  return event.type == EventType::drop || event.type == EventType::mark
             ? name_of(event.reason)
             : name_of(event.type, event_type_names);
}

std::string value_of(const Event& event) {
  switch (event.type) {
    case EventType::delay:
      return value_json(Effect::delay, event.value);
    case EventType::jitter:
      return value_json(Effect::jitter, event.value);
    case EventType::rate:
      return value_json(Effect::rate, event.value);
    case EventType::reorder:
      return value_json(Effect::reorder, event.value);
    case EventType::corrupt:
    case EventType::trigger:
      return std::to_string(event.value);
    default:
      return "null";
  }
}

class PacketLog final : public EventFile {
 public:
  PacketLog(const std::filesystem::path& path, Rotation rotation, Duration to_unix_time,
            const Topology& topology)
      : EventFile(path, rotation, ""), to_unix_time_(to_unix_time) {
    for (const LinkDirection& direction : topology.directions()) labels_.push_back(labels_of(direction));
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): fmt checks the format as it is compiled
  void take(const Event& event, Bytes frame) noexcept override {
    constexpr std::int64_t second = 1'000'000'000;
    const std::int64_t time = (event.time.time_since_epoch() + to_unix_time_).count();
    const Labels& labels = labels_[event.direction];
    const std::optional<Datagram> datagram = dissect(frame, event.length);
    const auto or_null = [](std::uint64_t number) { return number == 0 ? "null" : std::to_string(number); };
    line_.clear();
    fmt::format_to(
        std::back_inserter(line_),
        R"({{"version":1,"time":{}.{:09},{},"position":{},"flow":{},"length":{},"cause":"{}","action":"{}",)"
        R"("value":{},"pattern":{},"rule":{}}})"
        "\n",
        time / second, time % second, labels.direction, or_null(event.position),
        datagram ? '"' + to_text(datagram->flow) + '"' : "null", or_null(event.length), cause_of(event),
        name_of(event.type, event_type_names), value_of(event), labels.patterns[event.pattern],
        labels.rules[event.rule]);
    file().add({line_.data(), line_.size()});
  }

 private:
  Duration to_unix_time_;
  std::vector<Labels> labels_;
  fmt::memory_buffer line_;
};

}  // namespace

std::unique_ptr<EventFile> open_packet_log(const std::filesystem::path& path, Rotation rotation,
                                           Duration to_unix_time, const Topology& topology) {
  return std::make_unique<PacketLog>(path, rotation, to_unix_time, topology);
}

}  // namespace linksmith::inline journal
