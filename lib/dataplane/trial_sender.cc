#include <algorithm>
#include <array>

#include "dataplane/mbuf_store.h"
#include "dataplane/trial_roles.h"
#include "link/frame_store.h"
#include "probe/cadence.h"

namespace linksmith {
namespace {

class TrialSender final : public TrialRole {
 public:
  TrialSender(SendingOrder order, Port& port, const MbufPool& pool, TrialDesk& desk, TrialNotes& notes)
      : order_(std::move(order)), port_(port), store_(pool, 0), desk_(desk), notes_(notes) {}

  Time poll(Time now) noexcept override {
    if (desk_.has_letter.load(std::memory_order_acquire)) [[unlikely]] {
      if (post(desk_.letter)) desk_.has_letter.store(false, std::memory_order_release);
    }
    if (ended_at_ != never) return now;
    if (start_ == never) begin(now);
    if (now < start_) return now;
    notes_.senders_pause = std::max(notes_.senders_pause, now - std::exchange(polled_at_, now));
    const std::size_t count =
        cadence_ && order_.maker != nullptr ? cadence_->due(now, burst_size) : burst_size;
    if (order_.maker == nullptr || now >= deadline_ || desk_.stop_asked.load(std::memory_order_relaxed))
      return end(now);
    if (count != 0) send(count, now);
    return cadence_ && cadence_->finished() ? end(now) : now;
  }

  void report(DirectionOutcome& outcome) const noexcept override {
    outcome.sent = sent_;
    outcome.refused = refused_;
    outcome.finished = !cadence_ || cadence_->finished();
    if (cadence_) outcome.behind = cadence_->behind();
    // A ring that is full half of the time is not just a pause of the device.
    outcome.pushed_back = order_.ring_is_devices && 2 * full_time_ > order_.offer.duration;
    outcome.sending_time = std::max(ended_at_ - start_, order_.offer.duration);
  }

 private:
  void begin(Time now) noexcept {
    for (const NeighbourFrame& greeting : order_.greetings) post(greeting);
    // The other roles' threads may still be starting.
    polled_at_ = start_ = now + std::chrono::milliseconds(5);
    const Offer& offer = order_.offer;
    deadline_ = start_ + offer.duration;
    if (!offer.frames_a_second) return;
    cadence_.emplace(order_.gaps, *offer.frames_a_second, offer.duration, start_);
    deadline_ += from_seconds(offer_tolerance * to_seconds(offer.duration)) + std::chrono::microseconds(5);
  }

  Time end(Time now) noexcept {
    desk_.sending_ended.store(ended_at_ = now, std::memory_order_relaxed);
    return now;
  }

  bool post(const NeighbourFrame& letter) noexcept {
    rte_mbuf* frame = store_.make(letter.bytes());
    if (frame == nullptr) return false;
    if (port_.send({&frame, 1}) == 1) return true;
    store_.discard(frame);
    return false;
  }

  void send(std::size_t count, Time now) noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), count);
    if (!store_.take_blanks(frames)) return;
    const FrameMaker& maker = *order_.maker;
    FrameMaker::Cursor cursor = maker.at(number_);
    for (rte_mbuf* const frame : frames)
      maker.write(MbufStore::resize(frame, maker.length(cursor)), cursor, order_.key, now);
    const std::size_t taken = port_.send(frames);
    store_.discard(frames.subspan(taken));
    sent_ += taken;
    // A port that does not just fill up may have left any of them, so their numbers cannot be used again.
    number_ += port_.fills_up() ? taken : count;
    if (!cadence_) return note_pace(taken < count, now);
    if (order_.ring_is_devices) refused_ += count - taken;
    cadence_->note_sent(order_.ring_is_devices ? count : taken);
  }

  // A device takes frames in bursts, so its ring counts as full for a moment after it was.
  void note_pace(bool full, Time now) noexcept {
    if (!full) return;
    full_time_ += std::min<Duration>(now - std::exchange(full_at_, now), std::chrono::milliseconds(1));
  }

  SendingOrder order_;
  Port& port_;
  MbufStore store_;
  TrialDesk& desk_;
  TrialNotes& notes_;
  std::optional<Cadence> cadence_;
  Time start_ = never;
  Time deadline_{};
  Time polled_at_{};
  Time ended_at_ = never;
  Time full_at_{};
  Duration full_time_{};
  std::uint64_t number_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t refused_ = 0;
};

}  // namespace

std::unique_ptr<TrialRole> make_trial_sender(SendingOrder order, Port& port, const MbufPool& pool,
                                             TrialDesk& desk, TrialNotes& notes) {
  return std::make_unique<TrialSender>(std::move(order), port, pool, desk, notes);
}

}  // namespace linksmith
