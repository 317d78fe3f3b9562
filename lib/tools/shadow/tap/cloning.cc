#include "tools/shadow/tap/cloning.h"

#include <fmt/format.h>

#include "core/machine.h"
#include "core/units.h"

namespace linksmith::shadow::inline tap {
namespace {

std::string bound_text(HoldFigures::Bound bound, Duration longest) {
  using enum HoldFigures::Bound;
  if (bound == time)
    return fmt::format("its frames could not be held for over {}, which is the plan's 'hold'",
                       to_text(longest));
  return "the memory for packets in flight ran short while its frames were held; give 'run' more --memory";
}

}  // namespace

Cloning::Cloning(Gates& gates, std::span<CloneSource> sources, const CloneOptions& options)
    : gates_(gates),
      sources_(sources),
      options_(options),
      cut_(sources.size(), gates.ingresses()),
      snapshots_(sources.size()),
      deadlines_(sources.size(), never),
      snapshot_results_(sources.size()),
      thread_([this] { carry_out(); }) {}

Cloning::~Cloning() {
  if (!ended_) fail("the shadow has gone");
}

void Cloning::fail(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  if (!failed_.exchange(true)) failure_ = why;
}

void Cloning::check() const {
  if (failed_) throw RunError("the clone was given up");
}

void Cloning::for_each(std::size_t at_a_time, const std::function<void(std::size_t)>& step) {
  const std::vector<std::size_t> order = cut_.order();
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(at_a_time, order.size())) {
    threads.emplace_back([&] {
      for (std::size_t turn = 0; !failed_ && (turn = next++) < order.size();) {
        try {
          step(order[turn]);
        } catch (const std::exception& error) {
          fail(fmt::format("{}: {}", sources_[order[turn]].name, error.what()));
        }
      }
    });
  }
  threads.clear();
  check();
}

void Cloning::enter(std::size_t function, ConsistentCut::Phase phase) {
  const std::scoped_lock lock(mutex_);
  cut_.enter(function, phase);
  if (options_.coordinated) gates_.hold(cut_.held(), options_.longest_hold);
}

void Cloning::check_bounds(std::size_t function) {
  const std::scoped_lock lock(mutex_);
  const HoldFigures& held = snapshot_results_[function].held = gates_.figures(function);
  if (held.reached != HoldFigures::Bound::none)
    throw RunError(bound_text(held.reached, options_.longest_hold));
}

void Cloning::take_turn(std::size_t function) {
  raise_thread_priority();
  Snapshot* const snapshot = snapshots_[function].get();
  deadlines_[function] = machine_time() + options_.longest_hold;
  try {
    if (snapshot != nullptr) snapshot->expect_hold();
    enter(function, ConsistentCut::Phase::pausing);
    if (snapshot != nullptr && options_.coordinated) snapshot->settle();
    const Time paused = machine_time();
    if (snapshot != nullptr) snapshot->pause();
    snapshot_results_[function].point = gates_.last_heard(function);
    enter(function, ConsistentCut::Phase::passed);
    if (snapshot != nullptr) {
      snapshot->save_and_resume();
      snapshot_results_[function].paused = machine_time() - paused;
    }
  } catch (const std::exception&) {
    if (snapshot != nullptr) snapshot->give_up();
    enter(function, ConsistentCut::Phase::resumed);
    throw;
  }
  enter(function, ConsistentCut::Phase::resumed);
  deadlines_[function] = never;
  check_bounds(function);
}

void Cloning::carry_out() {
  const std::size_t cpus = allowed_cpus().size();
  const auto prepare = [this](std::size_t function) {
    CloneSource& clone_source = sources_[function];
    if (!clone_source.qmp) return;
    snapshots_[function] = std::make_unique<Snapshot>(
        *clone_source.qmp, options_.method, options_.longest_hold, [this, function] {
          check();
          if (machine_time() > deadlines_[function])
            throw RunError(bound_text(HoldFigures::Bound::time, options_.longest_hold));
        });
    snapshots_[function]->copy_disks(clone_source.disks, clone_source.files.disks);
  };
  const auto drain = [this] {
    gates_.drain([this, end = machine_time() + 2 * longest_delay] {
      check();
      if (machine_time() > end) throw RunError("a link between two functions does not pass on its frames");
    });
  };
  try {
    // The mirror must see both the sending and the delivery of every frame that is in flight at a snapshot.
    drain();
    // Use half the CPUs, since production needs some. Disks go first, because pages that a guest dirties
    // after its memory is copied lengthen its pause.
    for_each(std::max<std::size_t>(cpus / 2, 1), prepare);
    for_each(std::max<std::size_t>(cpus / 2, 1), [this](std::size_t function) {
      if (snapshots_[function]) snapshots_[function]->copy_memory(sources_[function].files.memory);
    });
    for_each(cpus, [this](std::size_t function) { take_turn(function); });
    drain();
    for_each(1, [this](std::size_t function) {
      check_bounds(function);
      if (snapshots_[function]) snapshot_results_[function].bytes = snapshots_[function]->finish();
    });
  } catch (const std::exception& error) {
    fail(error.what());
  }
  gates_.hold({}, {});
  for (const std::unique_ptr<Snapshot>& snapshot : snapshots_) {
    if (snapshot) snapshot->give_up();
  }
  snapshots_.clear();
  ended_ = true;
}

}  // namespace linksmith::shadow::inline tap
