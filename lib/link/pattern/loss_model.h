// Loss models (random, Gilbert-Elliott and four-state Markov), and correlated random draws.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/draw.h"
#include "core/quantities.h"
#include "core/units.h"

namespace linksmith::inline pattern {

// Each draw repeats the previous one with probability `repeat`. The distribution is unchanged, and the lag-1
// correlation equals that probability.
class CorrelatedDraws {
 public:
  explicit CorrelatedDraws(DrawStream draws) noexcept : fresh_(draws), repeats_(draws.named("correlation")) {}

  std::uint64_t at(std::uint64_t position, Chance repeat) noexcept {
    const bool may_repeat = repeat.possible() && position == position_ + 1 && position != 1;
    // Branchless, because the branch would be unpredictable.
    source_ = position - (may_repeat ? (position - source_) *
                                           static_cast<std::uint64_t>(repeat.happens(repeats_.at(position)))
                                     : 0);
    position_ = position;
    return fresh_.at(source_);
  }

 private:
  DrawStream fresh_;
  DrawStream repeats_;
  std::uint64_t position_ = 0;
  std::uint64_t source_ = 0;  // the position at which the last value was freshly drawn
};

struct LossModel {
  // `bursts` is Gilbert-Elliott, given by its mean loss and mean burst length.
  enum class Kind : std::uint8_t { random, bursts, gilbert_elliott, four_state };

  Probability share{};
  Kind kind = Kind::random;
  Probability correlation{};
  double burst = 1;
  // Gilbert-Elliott: good to bad, bad to good, and the loss in each state.
  Probability p{}, r{}, bad{1}, good{};
  // Four-state: 1 is good, 2 good within a burst, 3 a loss in a burst and 4 an isolated loss.
  Probability p13{}, p31{}, p32{}, p23{1}, p14{};

  bool operator==(const LossModel&) const = default;

  bool independent() const noexcept { return kind == Kind::random && correlation.fraction == 0; }
  // The long-run loss rate.
  double mean() const noexcept;
};

// Throws InputError. Accepts the output of to_text().
LossModel parse_loss_model(std::string_view text);
using core::to_text;  // which these overloads would otherwise hide
std::string to_text(const LossModel& model);

class LossProcess {
 public:
  explicit LossProcess(DrawStream draws) noexcept : draws_(draws), moves_(draws.named("state")) {}

  // Starts in the good state.
  void use(const LossModel& model) noexcept;

  bool on() const noexcept { return kind_ != LossModel::Kind::random || loss_[0].possible(); }

  // Whether the packet at `position` is lost. Must be called for every position, in order.
  bool hits(std::uint64_t position) noexcept {
    if (kind_ == LossModel::Kind::random) return loss_[0].happens(draws_.at(position, correlation_));
    const std::uint64_t move = moves_.at(position);
    const State before = state_;
    if (const Move& moves = moves_from_[state_]; moves.any.happens(move))
      state_ = moves.first.happens(move) ? moves.first_to : moves.second_to;
    if (kind_ == LossModel::Kind::four_state) return state_ >= bad;
    // The state before the transition decides the loss.
    const std::uint64_t draw = draws_.at(position, {});
    return loss_[before].possible() && loss_[before].happens(draw);
  }

 private:
  enum State : std::uint8_t { good, good_in_burst, bad, isolated };

  struct Move {
    Chance any;
    Chance first;  // the part of `any` that leads to first_to
    State first_to = good;
    State second_to = good;
  };

  CorrelatedDraws draws_;
  DrawStream moves_;
  LossModel::Kind kind_ = LossModel::Kind::random;
  State state_ = good;
  Chance correlation_;
  // Indexed by State.
  std::array<Move, 4> moves_from_{};
  std::array<Chance, 4> loss_{};
};

}  // namespace linksmith::inline pattern
