#include "core/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <memory>

#include "core/error.h"
#include "core/stop_signal.h"
#include "core/units.h"

namespace linksmith::inline core {
namespace {

constexpr std::size_t huge_page = 2 * mebibyte;
constexpr std::size_t small_page = 4 * kibibyte;

}  // namespace

Mapping::Mapping(std::uint64_t bytes)
    : mapped_size_(bytes + huge_page),
      mapped_(mmap(nullptr, mapped_size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                   -1, 0)) {
  if (mapped_ == MAP_FAILED) {
    throw RunError(fmt::format("cannot reserve {} for packets in flight: {}; give a smaller --memory",
                               rounded_bytes(bytes), system_message(errno)));
  }
  void* aligned = mapped_;
  std::size_t space = mapped_size_;
  start_ = static_cast<std::byte*>(std::align(huge_page, bytes, aligned, space));
  // A failure is harmless: without transparent huge pages, the memory is only slower.
  madvise(mapped_, mapped_size_, MADV_HUGEPAGE);
  // Avoids copy-on-write faults after a fork.
  madvise(mapped_, mapped_size_, MADV_DONTFORK);
}

Mapping::~Mapping() { munmap(mapped_, mapped_size_); }

void Mapping::touch(std::uint64_t from, std::uint64_t to) {
  for (std::size_t offset = from; offset < to; offset += small_page) {
    throw_if_stopped();
    start_[offset] = std::byte{0};
  }
}

}  // namespace linksmith::inline core
