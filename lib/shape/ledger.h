// Where the stages of the full path count what they do, and report it.
#pragma once

#include <cstdint>
#include <vector>

#include "base/pinned.h"
#include "shape/accounts.h"
#include "shape/events.h"
#include "shape/ticket.h"

namespace linksmith {

// Reaches the frames behind records. Only effects that hit a packet need it.
class Keeper {
 public:
  virtual MutableBytes bytes_of(Record& record) noexcept = 0;
  virtual void give_up(Record& record) noexcept = 0;

 protected:
  ~Keeper() = default;
};

class Ledger : Pinned {
 public:
  Ledger(std::uint32_t direction, Taps taps, Keeper& frames) noexcept
      : keeper(frames), direction_(direction), taps_(taps) {}

  // These fill in what the packet says.
  void log(Event event, const Packet& packet) const noexcept {
    if (taps_.log == nullptr) return;
    event.time = packet.arrival;
    send(event, packet.ticket, packet.bytes, packet.length);
  }
  void log(Event event, Record& record) const noexcept {
    if (taps_.log != nullptr) send(event, Ticket::of(record), keeper.bytes_of(record), record.length());
  }
  void log(const Event& event) const noexcept {
    if (taps_.log == nullptr) return;
    Ticket ticket;
    ticket.rule = event.rule;
    send(event, ticket, {}, 0);
  }

  void drop(Drop reason, const Packet& packet, std::uint16_t pattern = 0) noexcept {
    count_drop(reason, packet.ticket);
    log({.pattern = pattern, .deed = Deed::drop, .reason = reason}, packet);
  }
  void count_drop(Drop reason, const Ticket& ticket) noexcept {
    ++accounts.dropped(reason);
    ++by_rule[ticket.rule]->dropped(reason);
  }

  bool watches_queue() const noexcept { return taps_.queued != nullptr; }
  void queued(const Packet& packet, std::uint64_t ahead) const noexcept {
    taps_.queued->take({.time = packet.arrival,
                        .value = ahead,
                        .direction = direction_,
                        .length = packet.length,
                        .deed = Deed::enqueue},
                       packet.bytes);
  }

  bool records() const noexcept { return taps_.decisions != nullptr; }
  // A random decision, for a recording.
  void decided(Effect effect, std::uint16_t rule, std::uint64_t position, std::uint64_t value = 0,
               bool variant = false) const noexcept {
    if (taps_.decisions == nullptr) return;
    taps_.decisions->take({.position = position,
                           .value = value,
                           .direction = direction_,
                           .rule = rule,
                           .effect = effect,
                           .variant = variant},
                          {});
  }

  Accounts accounts;
  std::vector<Accounts*> by_rule;
  Keeper& keeper;

 private:
  void send(Event event, const Ticket& ticket, Bytes frame, std::uint32_t length) const noexcept {
    if (ticket.probe) return;
    event.position = ticket.position;
    event.rule = ticket.rule;
    event.direction = direction_;
    event.length = length;
    taps_.log->take(event, frame);
  }

  std::uint32_t direction_;
  Taps taps_;
};

}  // namespace linksmith
