#include "link/pipeline/reporter.h"

#include "link/packet/edits.h"

namespace linksmith::pipeline {

void Reporter::mark(Drop reason, const FrameInfo& frame_info, std::uint16_t pattern) noexcept {
  mark_congestion(frame_info.bytes);
  ++accounts.marked;
  ++by_rule[frame_info.rule].marked;
  log({.pattern = pattern, .type = EventType::mark, .reason = reason}, frame_info);
}

void Reporter::fill_in_and_send(EventSink& sink, Event event, const FrameInfo& frame_info) const noexcept {
  event.time = frame_info.time;
  event.position = frame_info.position;
  event.rule = frame_info.rule;
  event.length = frame_info.length;
  event.direction = direction_;
  sink.take(event, frame_info.bytes);
}

}  // namespace linksmith::pipeline
