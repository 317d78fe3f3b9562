// The allocator for a direction's rules and their queues. On the heap, thousands of rules would each be in a
// different page and every packet would miss the TLB, so large rule sets go on huge pages.
#pragma once

#include <map>
#include <memory>
#include <memory_resource>

#include "core/huge_arena.h"
#include "core/prefetch.h"
#include "core/quantities.h"

namespace linksmith::pipeline {

// A RuleMemory must outlive the objects that it makes.
class RuleMemory {
 public:
  struct Release {
    std::pmr::memory_resource* resource = nullptr;

    template <class Object>
    void operator()(Object* object) const noexcept {
      std::pmr::polymorphic_allocator<>(resource).delete_object(object);
    }
  };
  template <class Object>
  using Owned = std::unique_ptr<Object, Release>;

  void expect_many() {
    if (!arena_) arena_ = std::make_unique<Arena>();
  }

  template <class Object, class... Arguments>
  Owned<Object> make(Arguments&&... arguments) {
    std::pmr::memory_resource* const resource = arena_ ? arena_.get() : std::pmr::new_delete_resource();
    return {
        std::pmr::polymorphic_allocator<>(resource).new_object<Object>(std::forward<Arguments>(arguments)...),
        {resource}};
  }

 private:
  // A std::pmr pool would round sizes to powers of two, which maps every rule to the same few cache sets.
  class Arena final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
      const auto spare = spares_.extract(bytes);
      return spare.empty() ? buffer_.allocate(round_to_odd_cache_lines(bytes), cache_line) : spare.mapped();
    }
    void do_deallocate(void* object, std::size_t bytes, std::size_t /*alignment*/) override {
      spares_.emplace(bytes, object);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    HugeArena buffer_{16 * mebibyte};
    std::multimap<std::size_t, void*> spares_;
  };

  std::unique_ptr<Arena> arena_;
};

}  // namespace linksmith::pipeline
