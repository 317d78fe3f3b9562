#include "tools/shadow/tap/mirror.h"

#include <sys/mman.h>
#include <unistd.h>

namespace linksmith::shadow::inline tap {
namespace {

std::uint8_t* map_mirror(const Descriptor& ring, int protection) {
  void* const memory =
      mmap(nullptr, MirrorFormat::bytes, protection, MAP_SHARED | MAP_POPULATE, ring.get(), 0);
  checked(memory == MAP_FAILED ? -1 : 0, "map the mirror's ring");
  return static_cast<std::uint8_t*>(memory);
}

std::uint8_t* map_for_reading(const Descriptor& ring) {
  std::uint64_t version = 0;
  if (pread(ring.get(), &version, sizeof version, MirrorFormat::version_offset) < 0 ||
      version != MirrorFormat::version)
    throw RunError("the running network mirrors frames in another format; use the linksmith that started it");
  return map_mirror(ring, PROT_READ);
}

}  // namespace

MirrorWriter::MirrorWriter()
    : ring_(checked(memfd_create("linksmith-mirror", MFD_CLOEXEC | MFD_ALLOW_SEALING), "make a mirror")) {
  checked(ftruncate(ring_.get(), MirrorFormat::bytes), "make a mirror");
  memory_ = map_mirror(ring_, PROT_READ | PROT_WRITE);
  // Touch every page now, so that no frame waits for a page fault.
  std::memset(memory_, 0, MirrorFormat::bytes);
  std::memcpy(memory_ + MirrorFormat::version_offset, &MirrorFormat::version, sizeof MirrorFormat::version);
  checked(fcntl(ring_.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL),
          "seal the mirror");
}

MirrorWriter::~MirrorWriter() { munmap(memory_, MirrorFormat::bytes); }

MirrorReader::MirrorReader(const Descriptor& ring) : memory_(map_for_reading(ring)) {}

MirrorReader::~MirrorReader() { munmap(memory_, MirrorFormat::bytes); }

std::uint64_t MirrorReader::published(std::size_t which) const noexcept {
  return __atomic_load_n(reinterpret_cast<const std::uint64_t*>(memory_ + MirrorFormat::stride) + which,
                         __ATOMIC_ACQUIRE);
}

bool MirrorReader::copy_out(void* to, std::size_t size) const noexcept {
  std::memcpy(to, memory_ + position_ % MirrorFormat::stride, size);
  std::atomic_thread_fence(std::memory_order_acquire);
  return published(0) <= position_ + MirrorFormat::lap;
}

void MirrorReader::read(const std::function<void(const MirroredFrame&)>& take) {
  const std::uint64_t count = published(1);
  for (const std::uint64_t end = published(0); position_ < end;) {
    MirrorFormat::Head head{};
    const bool has_head = copy_out(&head, sizeof head);
    if (has_head) burst_.resize(head.size);
    if (!has_head || !copy_out(burst_.data(), burst_.size())) {
      // The writer has lapped the reader. Count one lost frame now; the next burst's number reveals the
      // others.
      position_ = published(0);
      ++lost_;
      ++next_number_;
      return;
    }
    position_ = MirrorFormat::after(position_, head.size);
    lost_ += head.number - std::exchange(next_number_, head.number);
    for (Bytes rest = Bytes(burst_).subspan(sizeof head); !rest.empty(); ++next_number_) {
      MirrorFormat::Lengths lengths{};
      std::memcpy(&lengths, rest.data(), sizeof lengths);
      take({head.time, head.direction, head.sent, lengths.whole, rest.subspan(sizeof lengths, lengths.kept)});
      rest = rest.subspan(sizeof lengths + lengths.kept);
    }
  }
  if (count > next_number_) lost_ += count - std::exchange(next_number_, count);
}

}  // namespace linksmith::shadow::inline tap
