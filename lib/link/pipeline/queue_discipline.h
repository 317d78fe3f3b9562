// The interface between a queue and its AQM. The base class implements drop-tail.
#pragma once

#include <span>

#include "link/admission.h"
#include "link/pipeline/packet.h"

namespace linksmith::pipeline {

// Non-exempt frames that reach a queue at one time. If there are several, they all fit in the queue.
struct EnqueueBatch {
  std::span<const Arrival> frames;
  Time time;
  Amount queued;  // the backlog before the first frame; each accepted frame adds to it
  const FrameCost& frame_cost;
  DrawStream draws;
  std::uint64_t position;  // the first frame's position in its rule
  Duration last_sojourn;   // of the last dequeued frame; 0 if the queue has emptied since
  // Set if the link is idle: the time since it fell idle or since the previous batch, and its rate.
  Duration idle;
  BitRate rate;
};

struct EnqueueResult {
  std::size_t passed;            // how many frames are accepted, counted from the first
  Signal signal = Signal::none;  // the decision on the frame after those
};

// Describes a frame that is being dequeued.
struct Dequeue {
  Time time;
  Duration sojourn;
  Duration last_sojourn;
  bool is_probe = false;
  bool backlogged = false;  // more than a full-size frame's bytes wait behind it
  bool can_mark = false;
};

class QueueDiscipline {
 public:
  // on_dequeue() is called only when the frame's sojourn time or the clock has reached these thresholds.
  struct Watch {
    Duration sojourn = Duration::max();
    Time time = never;
  };

  virtual ~QueueDiscipline() = default;

  virtual EnqueueResult on_enqueue(const EnqueueBatch& batch) noexcept { return {batch.frames.size()}; }
  // Whether on_enqueue() would accept any number of frames at this time, whatever the backlog.
  virtual bool is_quiet(Time /*now*/) const noexcept { return true; }
  // Returns `none`, `mark` or `drop`.
  virtual Signal on_dequeue(const Dequeue& /*frame*/) noexcept { return Signal::none; }
  // Called when the queue becomes empty at or after Watch::time.
  virtual void on_empty(Time /*time*/, Duration /*last_sojourn*/) noexcept {}
  // Whether a full queue drops its oldest frames, and not the new one.
  virtual bool drops_oldest() const noexcept { return false; }
  // The result may change after each on_enqueue(), on_dequeue() or on_empty().
  virtual Watch watch() const noexcept { return {}; }
};

// A discipline that sorts the frames into queues of its own, and chooses which leaves next.
class MultiQueue : public QueueDiscipline {
 public:
  struct Next {
    Record* record;
    Signal signal = Signal::none;  // as from on_dequeue()
  };

  virtual void push(RecordList records, Time now) noexcept = 0;
  // `backlog` is what the queues hold, which is not nothing. `full_size` is the charge of the longest frame.
  virtual Next pop(Time now, Amount backlog, std::uint32_t full_size) noexcept = 0;
  // Removes frames to make room for a new one. If it returns none, the new one is dropped.
  virtual RecordList evict() noexcept { return {}; }
  // Removes all frames, and keeps each connection's in order.
  virtual RecordList take_all() noexcept = 0;

  bool drops_oldest() const noexcept final { return true; }
};

struct Context;

// What a MultiQueue is given by its queue.
struct DisciplineHost {
  Context* context;
  DrawStream draws;
  std::byte* memory;  // aligned to a cache line; see DisciplineKind::memory
};

// In-place storage for any discipline, so that a trigger can change the AQM without allocating.
class DisciplineSlot : Immovable {
 public:
  DisciplineSlot() noexcept : made_(new (room_.data()) QueueDiscipline) {}
  ~DisciplineSlot() { made_->~QueueDiscipline(); }

  template <class Discipline, class... Arguments>
  void emplace(const Arguments&... arguments) noexcept {
    static_assert(sizeof(Discipline) <= sizeof room_);
    made_->~QueueDiscipline();
    made_ = new (room_.data()) Discipline(arguments...);
  }
  QueueDiscipline* operator->() const noexcept { return made_; }

 private:
  alignas(std::max_align_t) std::array<std::byte, 128> room_{};
  QueueDiscipline* made_;
};

// The factory for DisciplineKind::make.
template <class Discipline>
void make_discipline(DisciplineSlot& slot, const effects::Aqm& aqm, const DisciplineHost& host) {
  if constexpr (std::is_base_of_v<MultiQueue, Discipline>) {
    slot.emplace<Discipline>(aqm, host);
  } else {
    slot.emplace<Discipline>(aqm);
  }
}

}  // namespace linksmith::pipeline
