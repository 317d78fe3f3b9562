#include "link/pipeline/ledger.h"

#include "link/packet/edits.h"

namespace linksmith::pipeline {

void Ledger::mark(Drop reason, const Subject& subject, std::uint16_t pattern) noexcept {
  mark_congestion(subject.bytes);
  ++accounts.marked;
  log({.pattern = pattern, .deed = EventType::mark, .reason = reason}, subject);
}

void Ledger::fill_in_and_send(EventSink& sink, Event event, const Subject& subject) const noexcept {
  event.time = subject.time;
  event.position = subject.position;
  event.rule = subject.rule;
  event.length = subject.length;
  event.direction = direction_;
  sink.take(event, subject.bytes);
}

}  // namespace linksmith::pipeline
