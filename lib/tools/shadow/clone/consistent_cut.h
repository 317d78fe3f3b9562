// Decides which directions must hold their frames, so that snapshots taken at different times form a
// consistent cut.
//
// Frames to a paused function are held. So are frames from a function that is past its snapshot point to one
// that is not: otherwise the receiver's clone would have a frame that the sender's clone never sent. Frames
// in the opposite direction are delivered, and the shadow gives its clones copies from the mirror.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

namespace linksmith::shadow::inline clone {

class ConsistentCut {
 public:
  enum class Phase : std::uint8_t { before, pausing, passed, resumed };

  // A direction that leads to a function.
  struct Ingress {
    std::uint32_t direction;
    std::size_t function;
    std::vector<std::size_t> senders;  // the other functions on its link or LAN
  };

  ConsistentCut(std::size_t functions, std::vector<Ingress> ingresses)
      : phases_(functions), ingresses_(std::move(ingresses)) {}

  void enter(std::size_t function, Phase phase) { phases_[function] = phase; }

  std::set<std::uint32_t> held() const {
    const auto has_passed = [this](std::size_t function) { return phases_[function] >= Phase::passed; };
    std::set<std::uint32_t> directions;
    for (const Ingress& ingress : ingresses_) {
      const Phase phase = phases_[ingress.function];
      if (phase == Phase::before ? std::ranges::any_of(ingress.senders, has_passed) : phase != Phase::resumed)
        directions.insert(ingress.direction);
    }
    return directions;
  }

  // The order of the snapshots. Neighbours follow each other, so that frames between them are held briefly.
  std::vector<std::size_t> order() const {
    std::vector<std::size_t> order;
    const auto add = [&](std::size_t function) {
      if (std::ranges::count(order, function) == 0) order.push_back(function);
    };
    for (std::size_t first = 0, next = 0; first < phases_.size(); ++first) {
      for (add(first); next < order.size(); ++next) {
        for (const Ingress& ingress : ingresses_) {
          if (ingress.function == order[next]) std::ranges::for_each(ingress.senders, add);
        }
      }
    }
    return order;
  }

 private:
  std::vector<Phase> phases_;
  std::vector<Ingress> ingresses_;
};

}  // namespace linksmith::shadow::inline clone
