// The statistical models of loss, and chances whose successive draws are correlated.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/draw.h"
#include "base/quantities.h"

namespace linksmith {

// Each draw repeats the one before with a given chance. That leaves the distribution as it is, and makes that
// chance the correlation of neighbours.
class CorrelatedDraws {
 public:
  explicit CorrelatedDraws(DrawStream draws) noexcept : fresh_(draws), repeats_(draws.named("correlation")) {}

  std::uint64_t at(std::uint64_t position, Chance repeat) noexcept {
    if (!repeat.possible() || position != position_ + 1 || position == 1 ||
        !repeat.happens(repeats_.at(position)))
      last_ = fresh_.at(position);
    position_ = position;
    return last_;
  }

 private:
  DrawStream fresh_;
  DrawStream repeats_;
  std::uint64_t position_ = 0;
  std::uint64_t last_ = 0;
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
  // In the long run.
  double mean() const noexcept;
};

// Throws InputError. to_text() gives what this reads back.
LossModel parse_loss_model(std::string_view text);
std::string to_text(const LossModel& model);

class LossProcess {
 public:
  explicit LossProcess(DrawStream draws) noexcept : draws_(draws), moves_(draws.named("state")) {}

  // Starts in the good state, unless the model is the one that it has.
  void use(const LossModel& model) noexcept;

  // Must see every position, in order.
  bool loses(std::uint64_t position) noexcept {
    if (model_.kind != LossModel::Kind::random) return step(position);
    return share_.possible() && share_.happens(draws_.at(position, correlation_));
  }

 private:
  enum class State : std::uint8_t { good, good_in_burst, bad, isolated };

  bool step(std::uint64_t position) noexcept;

  CorrelatedDraws draws_;
  DrawStream moves_;
  LossModel model_;
  Chance share_;
  Chance correlation_;
  Probability p_;
  Probability r_;
  State state_ = State::good;
};

}  // namespace linksmith
