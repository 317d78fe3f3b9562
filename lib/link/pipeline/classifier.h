// Finds a frame's rule: the first that matches among the link's rules, then the first among that rule's own,
// and so on down.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "link/pipeline/burst.h"
#include "link/pipeline/filter_table.h"

namespace linksmith::pipeline {

class Classifier {
 public:
  // The filters are numbered from 1, and nullopt matches every frame. `parents` has the number of each one's
  // parent, or 0 for one at the top; it may be empty if all are.
  explicit Classifier(const std::vector<std::optional<Filter>>& filters,
                      std::span<const std::uint16_t> parents = {});

  // Returns the number of the deepest filter that is reached, or 0 if none at the top matches.
  std::uint16_t find(FrameView& frame) const noexcept;
  // The same for each frame of a burst.
  void find(const Burst& burst, std::span<std::uint16_t> found) const noexcept;

 private:
  static constexpr std::uint16_t no_table = 0xffff;
  struct Branch {
    std::uint16_t table = no_table;
    std::uint16_t first_child = 0;  // an index into `children_`
  };
  struct Child {
    std::uint16_t rule;
    Branch below;
  };

  void descend(std::array<std::uint32_t, 2> type_bits, std::span<FilterTable::Candidate> frames,
               std::uint16_t* found) const noexcept;

  // Rules whose children have the same filters share a table, so that a burst searches it once.
  std::vector<FilterTable> tables_;
  std::vector<Child> children_;
  // What the filters need to see.
  bool has_programs_ = false;
  bool has_slots_ = false;
  bool has_maps_ = false;
  bool has_tunnels_ = false;
};

}  // namespace linksmith::pipeline
