#include "shape/decider.h"

#include "packet/edits.h"

namespace linksmith {
namespace {

// What the patterns say besides what goes straight into the packet. Of two values, the later pattern's holds.
struct Findings {
  std::uint16_t lost = 0;
  std::uint16_t marked = 0;
  std::uint16_t duplicated = 0;
  Level loss_rate;
  Level jitter;
  // Whether the patterns that gave those two mean them from member to member of a LAN.
  bool loss_is_end_to_end = false;
  bool jitter_is_end_to_end = false;
};

void take_level(Effect effect, Level level, Packet& packet, Findings& found) {
  if (level.value == own_value) return;
  Ticket& ticket = packet.ticket;
  if (effect == Effect::delay)
    std::tie(ticket.delay, ticket.delay_pattern) = std::pair(level.value, level.pattern);
  if (effect == Effect::rate)
    std::tie(ticket.rate, ticket.rate_pattern) = std::pair(level.value, level.pattern);
  if (effect == Effect::loss_rate) found.loss_rate = level;
  if (effect == Effect::queue)
    std::tie(packet.queue_frames, packet.queue_pattern) = std::pair(level.value, level.pattern);
  if (effect == Effect::jitter) found.jitter = level;
}

void reorder(Ticket& ticket, std::uint64_t distance, std::uint16_t pattern) {
  ticket.early = distance == skips_delay;
  ticket.followers = distance & 0x7fffU;
  ticket.reorder_pattern = pattern;
}

Findings consult_patterns(Packet& packet, FlowClass& flow) {
  Findings found;
  for (PatternRun* const pattern : flow.ruling) {
    Standing* const standing = pattern->current();
    const Effect effect = pattern->effect();
    if (standing == nullptr) continue;
    if (form_of(effect) == Form::levels) {
      take_level(effect, {standing->level(), pattern->number()}, packet, found);
      if (found.loss_rate.pattern == pattern->number()) found.loss_is_end_to_end = pattern->use().end_to_end;
      if (found.jitter.pattern == pattern->number()) found.jitter_is_end_to_end = pattern->use().end_to_end;
      continue;
    }
    if (!standing->hit()) continue;
    const bool marks = pattern->use().ecn.value_or(flow.conditions.ecn);
    if (effect == Effect::loss)
      (marks && is_ecn_capable(packet.bytes) ? found.marked : found.lost) = pattern->number();
    if (effect == Effect::duplicate) found.duplicated = pattern->number();
    if (effect == Effect::bit_error) packet.corrupt = true;
    if (effect == Effect::reorder) reorder(packet.ticket, standing->cursor.value(), pattern->number());
    if (effect == Effect::aqm && packet.signal != Signal::drop) {
      packet.signal = marks ? Signal::congestion : Signal::drop;
      packet.signal_pattern = pattern->number();
    }
  }
  return found;
}

// Returns whether the packet survives.
bool apply_loss(Packet& packet, const FlowClass& flow, const Findings& found, bool drawn, Ledger& ledger) {
  if (found.lost != 0 || (drawn && !(flow.conditions.ecn && is_ecn_capable(packet.bytes)))) {
    ledger.drop(found.lost != 0 ? Drop::pattern : Drop::loss, packet,
                found.lost != 0 ? found.lost : found.loss_rate.pattern);
    return false;
  }
  if (drawn || found.marked != 0) {
    mark_congestion(packet.bytes);
    ++ledger.accounts.marked;
    ledger.log({.pattern = found.marked != 0 ? found.marked : found.loss_rate.pattern,
                .deed = Deed::mark,
                .reason = found.marked != 0 ? Drop::pattern : Drop::loss},
               packet);
  }
  return true;
}

}  // namespace

bool decide(Packet& packet, FlowClass& flow, std::optional<Drop> refusal, Ledger& ledger) noexcept {
  const std::uint64_t position = packet.rule_position;
  const RandomEffects::Draws draws = flow.random.at(position);
  const Findings found = consult_patterns(packet, flow);
  const bool has_loss_rate = found.loss_rate.value != own_value;
  const bool lost = !packet.carry.loss_spent &&
                    (has_loss_rate ? flow.random.loses_at_rate(position, found.loss_rate.value) : draws.lost);
  if (lost) ledger.decided(Effect::loss, flow.number, position, 0, flow.conditions.ecn);
  if (refusal) {
    ledger.drop(*refusal, packet);
    return false;
  }
  if (!apply_loss(packet, flow, found, lost, ledger)) return false;

  Ticket& ticket = packet.ticket;
  if (draws.duplicated) ledger.decided(Effect::duplicate, flow.number, position);
  packet.duplicate = draws.duplicated || found.duplicated != 0;
  if (packet.duplicate) ledger.log({.pattern = found.duplicated, .deed = Deed::duplicate}, packet);
  packet.corrupt_at_random = draws.corrupted;
  packet.corrupt = packet.corrupt || draws.corrupted;
  ticket.loss_spent = has_loss_rate ? found.loss_is_end_to_end : flow.conditions.loss_is_end_to_end;
  ticket.note = position & Ticket::position_mask;
  ticket.jitter = draws.jitter;
  ticket.drifts = flow.conditions.jitter_drifts();
  ticket.borrows = true;
  if (const auto [value, pattern] = found.jitter; value != own_value) {
    ticket.jitter = jitter_offset(value);
    ticket.drifts = false;
    ticket.borrows = found.jitter_is_end_to_end;
    ledger.log({.value = value, .pattern = pattern, .deed = Deed::jitter}, packet);
  }
  if (draws.reordered && ticket.reorder_pattern == 0) {
    reorder(ticket, flow.conditions.reorder.distance, 0);
    ledger.decided(Effect::reorder, flow.number, position, ticket.followers);
  }
  return true;
}

void decide_exempt(Packet& packet, FlowClass& flow) noexcept {
  Findings unused;
  for (PatternRun* const pattern : flow.ruling) {
    const PatternUse& use = pattern->use();
    if (use.timed() || use.picks_packets() || (use.effect() != Effect::delay && use.effect() != Effect::rate))
      continue;
    Standing& standing = pattern->shared();
    take_level(use.effect(), {standing.cursor.level_at(standing.position + 1), pattern->number()}, packet,
               unused);
  }
}

void corrupt(Packet& packet, FlowClass& flow, Ledger& ledger) noexcept {
  bool flipped = false;
  // The payload goes first, so that mending a checksum cannot undo or hide damage to a header.
  for (const bool payload : {true, false}) {
    const auto size = [&]() -> std::uint64_t {
      return !payload ? packet.length : packet.datagram() ? packet.datagram()->payload_size : 0;
    };
    const auto flip = [&](std::uint64_t bit, std::uint16_t pattern) {
      ledger.log({.value = bit + (payload ? 8 * packet.datagram()->payload : 0),
                  .pattern = pattern,
                  .deed = Deed::corrupt},
                 packet);
      if (payload) flip_payload_bit(packet.bytes, *packet.datagram(), bit);
      if (!payload) flip_bit(packet.bytes, bit);
      flipped = true;
    };
    for (PatternRun* const pattern : flow.ruling) {
      const Standing* const standing = pattern->current();
      if (pattern->effect() != Effect::bit_error || pattern->use().payload != payload || standing == nullptr)
        continue;
      for (PatternCursor cursor = standing->cursor; cursor.hit() == standing->position; cursor.advance()) {
        if (cursor.value() >= 8 * size()) {
          pattern->miss_bit();
        } else {
          flip(cursor.value(), pattern->number());
        }
      }
    }
    if (!packet.corrupt_at_random || flow.conditions.corrupt.payload != payload) continue;
    flow.random.for_each_flip(packet.rule_position, 8 * size(), [&](std::uint64_t bit) {
      ledger.decided(Effect::bit_error, flow.number, packet.rule_position, bit, payload);
      flip(bit, 0);
    });
  }
  if (flipped) ++ledger.accounts.corrupted;
}

}  // namespace linksmith
