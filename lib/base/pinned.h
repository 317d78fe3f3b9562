// A base for objects that others point into, or that undo something once: they are neither copied nor moved.
#pragma once

namespace linksmith {

class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace linksmith
