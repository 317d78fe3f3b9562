// The path of a direction that has any effect: it moves frames between their store and a Shaper's pipes.
#pragma once

#include <span>

#include "shape/own_probe.h"
#include "shape/packing.h"
#include "shape/shaper.h"

namespace linksmith {

// Direction states the contracts.
template <FrameStore Store>
class FullPath final : Keeper, Pinned {
 public:
  using Frame = typename Store::Frame;

  FullPath(const DirectionSettings& settings, Store& store, ChunkPool& pool, Conductor& conductor,
           TransitTimes& transit)
      : store_(store),
        gives_carry_(settings.is_up_leg()),
        takes_carry_(settings.carries_over && !gives_carry_),
        shaper_(settings, pool, *this, conductor, transit) {}
  ~FullPath() { shaper_.clear(); }

  [[gnu::noinline]] void receive(std::span<const Frame> frames, Time arrival) noexcept {
    shaper_.advance(arrival);
    accounts_.received += frames.size();
    for (Frame frame : frames) admit(frame);
  }

  [[gnu::noinline]] void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    shaper_.advance(std::min({now, received_until, never - Duration(1)}));
    for (Pipe* pipe = nullptr; out.count < burst_size && (pipe = shaper_.first_ready()) != nullptr;) {
      Record& record = pipe->outlet().ready().front();
      if (record.time > now) break;
      pipe->outlet().ready().pop_front();
      --accounts_.in_flight;
      const Ticket& ticket = Ticket::of(record);
      if (Frame frame = unpack<Ticket::records>(store_, record)) {
        out.frames[out.count] = frame;
        out.deadlines[out.count++] = record.time;
        if (gives_carry_) Store::set_carry(frame, shaper_.carry_of(ticket));
        for (Accounts* const accounts : {&accounts_, &accounts_of(ticket)}) {
          ++accounts->sent;
          accounts->sent_bytes += record.length();
        }
      } else {
        shaper_.ledger().count_drop(Drop::memory, ticket);
        shaper_.ledger().log({.time = record.time, .reason = Drop::memory}, record);
      }
      pipe->log().unpin(record);
    }
  }

  // The frame stays the caller's unless it is admitted.
  [[gnu::cold]] ProbeEntry inject(Frame frame, Time arrival, std::uint64_t draw) noexcept {
    shaper_.advance(arrival);
    const Conditions& keys = shaper_.conditions();
    Packet packet(Store::bytes(frame), Store::length(frame), shaper_.clock());
    const std::uint32_t charged = keys.charge(packet.length);
    Pipe& pipe = shaper_.pipe_for_probe(packet);
    if (!pipe.has_room(packet, charged)) return ProbeEntry::no_room;
    if (keys.down || Chance({keys.loss.mean()}).happens(draw)) return ProbeEntry::lost;
    Record* const record = pack<Ticket::records>(store_, pipe.log(), frame, packet.arrival, charged);
    if (record == nullptr) return ProbeEntry::no_room;
    new (record + 1) Ticket(packet.ticket);
    ++accounts_.received;
    ++accounts_.in_flight;
    pipe.push(*record);
    return ProbeEntry::admitted;
  }

  void take_back(Frame frame, Time now) noexcept {
    Packet packet(Store::bytes(frame), Store::length(frame), now);
    // Corruption or a change of the rules may have made it look like another rule's.
    if (packet.ticket.rule = shaper_.rule_of(packet); accounts_of(packet.ticket).sent == 0)
      packet.ticket.rule = 0;
    for (Accounts* const accounts : {&accounts_, &accounts_of(packet.ticket)}) {
      --accounts->sent;
      accounts->sent_bytes -= packet.length;
    }
    shaper_.ledger().drop(Drop::tx_full, packet);
    store_.discard(frame);
  }

  Shaper& shaper() noexcept { return shaper_; }

  Handover hand_over(Time now) {
    shaper_.advance(now);
    return shaper_.hand_over();
  }

  // Calls `take(frame, arrival, ticket, sender)` with each frame that has not left the rate stage, which is
  // then no longer this path's. A frame is null if the store had no buffer for it. `sender` is as
  // Shaper::pipe_for() takes it.
  template <class Take>
  void give_queue(Take take) {
    for (const auto& pipe : shaper_.pipes()) {
      std::optional<std::string_view> sender =
          pipe->sending() ? std::optional(pipe->owner().name()) : std::nullopt;
      while (Record* const record = pipe->take_waiting()) {
        --accounts_.in_flight;
        take(unpack<Ticket::records>(store_, *record), record->time, Ticket::of(*record),
             std::exchange(sender, std::nullopt));
        pipe->log().unpin(*record);
      }
    }
  }

  // Takes over the queues of `earlier`, whose delay line keeps what it has. The shaper has inherited from it.
  template <class Path>
  void succeed(Path& earlier, const Handover& handover) {
    earlier.give_queue(
        [&](Frame frame, Time arrival, const Ticket& ticket, std::optional<std::string_view> sender) {
          if (frame == nullptr || !adopt(frame, arrival, ticket, sender)) ++accounts_.dropped(Drop::memory);
        });
    shaper_.resume(handover);
  }

  Time next_deadline() noexcept { return shaper_.next_deadline(); }
  Accounts accounts() const noexcept { return accounts_; }
  std::vector<PatternResult> pattern_results(Time end) const { return shaper_.pattern_results(end); }

 private:
  Accounts& accounts_of(const Ticket& ticket) noexcept { return *shaper_.ledger().by_rule[ticket.rule]; }

  MutableBytes bytes_of(Record& record) noexcept override {
    if (record.kind() == Record::Kind::packed) return {record.body(Ticket::records), record.length()};
    return Store::bytes(held_frame<Ticket::records, Store>(record));
  }

  void give_up(Record& record) noexcept override { abandon<Ticket::records>(store_, record); }

  bool adopt(Frame frame, Time arrival, const Ticket& ticket, std::optional<std::string_view> sender) {
    Packet packet(Store::bytes(frame), Store::length(frame), arrival);
    packet.ticket = ticket;
    Pipe& pipe = shaper_.pipe_for(packet, sender);
    Record* const record = pack<Ticket::records>(store_, pipe.log(), frame, arrival,
                                                 pipe.owner().conditions.charge(packet.length));
    if (record == nullptr) {
      store_.discard(frame);
      return false;
    }
    new (record + 1) Ticket(packet.ticket);
    ++accounts_.in_flight;
    pipe.adopt(*record, sender.has_value());
    return true;
  }

  void admit(Frame frame) noexcept {
    Packet packet(Store::bytes(frame), Store::length(frame), shaper_.clock());
    if (takes_carry_) packet.carry = Store::carry(frame);
    if (!shaper_.decide(packet)) return store_.discard(frame);
    packet.ticket.borrows = packet.ticket.borrows && gives_carry_;
    Frame copy = nullptr;
    if (packet.duplicate) {
      ++accounts_.duplicated;
      ++accounts_of(packet.ticket).duplicated;
      copy = store_.clone(frame);
      if (copy == nullptr) shaper_.ledger().drop(Drop::memory, packet);
    }
    if (packet.corrupt) shaper_.corrupt(packet);
    enqueue(frame, packet);
    if (copy == nullptr) return;
    packet.bytes = Store::bytes(copy);
    packet.ticket.copy = true;
    packet.ticket.early = false;
    packet.ticket.followers = 0;
    enqueue(copy, packet);
  }

  void enqueue(Frame frame, Packet& packet) noexcept {
    std::uint32_t charged = 0;
    Pipe* const pipe = shaper_.offer(packet, charged);
    Record* const record = pipe == nullptr
                               ? nullptr
                               : pack<Ticket::records>(store_, pipe->log(), frame, packet.arrival, charged);
    if (record == nullptr) {
      if (pipe != nullptr) shaper_.ledger().drop(Drop::memory, packet);
      return store_.discard(frame);
    }
    new (record + 1) Ticket(packet.ticket);
    ++accounts_.in_flight;
    pipe->push(*record);
  }

  Store& store_;
  bool gives_carry_;
  bool takes_carry_;
  Shaper shaper_;
  Accounts& accounts_ = shaper_.ledger().accounts;
};

}  // namespace linksmith
