// A base class that forbids copying and moving, for RAII guards and for objects that others point into.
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
