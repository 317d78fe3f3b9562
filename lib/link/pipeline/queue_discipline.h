// What a queue asks of its AQM. As it stands, this is drop-tail.
#pragma once

#include <span>

#include "link/admission.h"
#include "link/pipeline/packet.h"

namespace linksmith::pipeline {

// Counted frames that come to a queue at one time, and all fit unless there is only one.
struct Offer {
  std::span<const Arrival> frames;
  Time time;
  Amount queued;  // before the first; each that passes adds to it
  const Tariff& tariff;
  DrawStream draws;
  std::uint64_t position;  // of the first, in its rule
  Duration last_sojourn;   // of the last frame that was taken from the queue; 0 if that has run empty since
  // If the link is idle: for how long, since then or since the last offer, and at what rate.
  Duration idle;
  BitRate rate;
};

struct Judgement {
  std::size_t passed;            // from the first
  Signal signal = Signal::none;  // for the one after them
};

// A frame that is taken from the queue.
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
  // on_dequeue() is called only for a sojourn or a time that has reached these.
  struct Watch {
    Duration sojourn = Duration::max();
    Time time = never;
  };

  virtual ~QueueDiscipline() = default;

  virtual Judgement on_enqueue(const Offer& offer) noexcept { return {offer.frames.size()}; }
  // Whether it would pass any number of frames at this time, whatever is queued.
  virtual bool is_quiet(Time /*now*/) const noexcept { return true; }
  // Whether the frame is to be marked, or else dropped.
  virtual bool on_dequeue(const Dequeue& /*frame*/) noexcept { return false; }
  // The queue has run empty, at a time that is watched.
  virtual void on_empty(Time /*time*/, Duration /*last_sojourn*/) noexcept {}
  // Whether a full queue drops its oldest frames, and not the new one.
  virtual bool drops_oldest() const noexcept { return false; }
  // It may change with each of those calls.
  virtual Watch watch() const noexcept { return {}; }
};

// Holds any discipline, so that a trigger can change one without allocating.
class DisciplineSlot : Immovable {
 public:
  DisciplineSlot() noexcept : made_(new(room_.data()) QueueDiscipline) {}
  ~DisciplineSlot() { made_->~QueueDiscipline(); }

  template <class Discipline, class... Arguments>
  void emplace(const Arguments&... arguments) noexcept {
    static_assert(sizeof(Discipline) <= sizeof room_);
    made_->~QueueDiscipline();
    made_ = new (room_.data()) Discipline(arguments...);
  }
  QueueDiscipline* operator->() const noexcept { return made_; }

 private:
  alignas(std::max_align_t) std::array<std::byte, 96> room_{};
  QueueDiscipline* made_;
};

// For a DisciplineKind.
template <class Discipline>
void make_discipline(DisciplineSlot& slot, const effects::Aqm& aqm) {
  slot.emplace<Discipline>(aqm);
}

}  // namespace linksmith::pipeline
