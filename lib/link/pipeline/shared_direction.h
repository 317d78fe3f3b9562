// A direction that is spread over several workers runs as one shard on each: a whole Pipeline with the same
// settings, which sees some of the connections. This is what the shards share, so that they act as one link.
// docs/architecture.md explains the design.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "link/effects/descriptor.h"
#include "link/notice_board.h"
#include "link/pipeline/position_counters.h"
#include "link/pipeline/queue_ledger.h"
#include "link/pipeline/stage.h"
#include "link/pipeline/watermarks.h"

namespace linksmith::pipeline {

// Thread-safe.
class SharedDirection : Immovable {
 public:
  // Directions that act on each other through triggers or clocks must have the same board.
  explicit SharedDirection(std::shared_ptr<NoticeBoard> board) : board_(std::move(board)) {}

  PositionCounters& counters() noexcept { return counters_; }
  Watermarks& watermarks() noexcept { return watermarks_; }
  NoticeBoard& board() const noexcept { return *board_; }

  // All shards give their rules the same ids. They get the same state for a rule as long as one still has it.
  std::shared_ptr<QueueLedger> ledger_of(std::uint16_t rule);
  std::unique_ptr<Meter> meter_of(std::uint16_t rule, const effects::Descriptor& effect);

 private:
  template <class State>
  std::shared_ptr<State> state_of(std::uint16_t rule, std::string_view key, auto&&... arguments);

  PositionCounters counters_;
  Watermarks watermarks_;
  std::shared_ptr<NoticeBoard> board_;
  std::mutex mutex_;
  std::map<std::pair<std::uint16_t, std::string_view>, std::weak_ptr<void>> states_;
};

struct Shard {
  std::shared_ptr<SharedDirection> shared{};  // null if the direction is not spread
  bool is_lead = true;                        // it reports what all shards see alike, such as timed triggers
};

// Names something in the settings that shards cannot share, such as "aqm". Empty if there is nothing.
std::string obstacle_to_spreading(const DirectionSettings& settings);

}  // namespace linksmith::pipeline
