// A base for objects that others point into, or that undo something once: they are neither copied nor moved.
#pragma once

namespace linksmith::inline core {

class Immovable {
 public:
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  Immovable() = default;
  ~Immovable() = default;
};

}  // namespace linksmith::inline core
