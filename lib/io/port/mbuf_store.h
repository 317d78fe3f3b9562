// A direction's frame store (see frame_store.h), backed by DPDK mbufs. Once a frame is copied into
// the delay line, its mbuf is reused for a frame that is due to leave, so a few mbufs stay in the
// CPU cache whatever the delay.
#pragma once

#include <rte_mbuf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/immovable.h"
#include "core/prefetch.h"
#include "io/port/mbuf_pool.h"
#include "link/frame_store.h"

namespace linksmith::inline port {

// Not thread-safe.
class MbufStore : Immovable {
 public:
  using Frame = rte_mbuf*;

  class FrameLayout {
   public:
    explicit FrameLayout(Frame frame) noexcept
        : users_and_segments_(users_and_segments(frame)),
          length_(frame->pkt_len),
          flags_(frame->ol_flags),
          pool_(frame->pool) {}

    // `data_len` needs no comparison, since it equals `pkt_len` in a single-segment mbuf.
    bool fits(Frame frame) const noexcept {
      return frame->pkt_len == length_ && users_and_segments(frame) == users_and_segments_ &&
             frame->ol_flags == flags_ && frame->pool == pool_;
    }

   private:
    std::uint32_t users_and_segments_;
    std::uint32_t length_;
    std::uint64_t flags_;
    const rte_mempool* pool_;
  };

  // At most `hold_limit` frames may wait in their original mbufs, so that the ports never run out of mbufs.
  MbufStore(const MbufPool& pool, std::uint32_t hold_limit) noexcept
      : pool_(pool.get()),
        room_(rte_pktmbuf_data_room_size(pool_) - std::size_t{RTE_PKTMBUF_HEADROOM}),
        hold_limit_(hold_limit) {}
  ~MbufStore() { give_back(spare_count_); }

  static std::uint32_t length(Frame frame) noexcept { return frame->pkt_len; }
  static MutableBytes bytes(Frame frame) noexcept {
    return {rte_pktmbuf_mtod(frame, std::uint8_t*), frame->data_len};
  }

  // The VLAN priority and DEI bits are kept in four dynamic mbuf flags, which every driver clears on receive.
  static constexpr unsigned first_priority_flag = 32;
  static std::uint32_t priority(Frame frame) noexcept {
    return static_cast<std::uint32_t>(frame->ol_flags >> first_priority_flag) & 0xfU;
  }
  static void set_priority(Frame frame, std::uint32_t priority) noexcept {
    frame->ol_flags &= ~(std::uint64_t{0xf} << first_priority_flag);
    frame->ol_flags |= std::uint64_t{priority} << first_priority_flag;
  }

  // The LegCarry overwrites the mbuf's RSS hash field, which nothing needs inside a LAN's switch.
  static_assert(sizeof(LegCarry) == sizeof(rte_mbuf::hash));
  static LegCarry carry(Frame frame) noexcept { return std::bit_cast<LegCarry>(frame->hash); }
  static void set_carry(Frame frame, LegCarry carry) noexcept {
    std::memcpy(&frame->hash, &carry, sizeof carry);
  }

  bool hold(Frame /*frame*/) noexcept {
    if (held_ == hold_limit_) return false;
    peak_held_ = std::max(peak_held_, ++held_);
    return true;
  }

  // Ends a hold. Prefetches the mbuf header, which has long left the cache and which the port will read next.
  void resume(Frame frame) noexcept {
    --held_;
    prefetch(frame, sizeof(rte_mbuf));
  }

  Frame make(Bytes bytes, std::uint32_t priority = 0) noexcept {
    if ((spare_count_ == 0 && !refill()) || bytes.size() > room_) [[unlikely]] {
      return nullptr;
    }
    Frame frame = spares_[--spare_count_];
    copy_frame(resize(frame, static_cast<std::uint32_t>(bytes.size()), priority), bytes);
    return frame;
  }

  const Frame* take_blanks(std::size_t count, std::uint32_t length) noexcept {
    if ((spare_count_ < count && !refill()) || length > room_) [[unlikely]] {
      return nullptr;
    }
    return &spares_[spare_count_ -= count];
  }
  bool take_blanks(std::span<Frame> frames) noexcept {
    const Frame* const blanks = take_blanks(frames.size(), 0);
    if (blanks != nullptr) std::copy_n(blanks, frames.size(), frames.data());
    return blanks != nullptr;
  }

  static std::uint8_t* resize(Frame frame, std::uint32_t length, std::uint32_t priority = 0) noexcept {
    frame->data_off = RTE_PKTMBUF_HEADROOM;
    frame->ol_flags = std::uint64_t{priority} << first_priority_flag;
    frame->pkt_len = length;
    frame->data_len = static_cast<std::uint16_t>(length);
    return static_cast<std::uint8_t*>(frame->buf_addr) + RTE_PKTMBUF_HEADROOM;
  }

  Frame clone(Frame frame) noexcept {
    Frame copy = frame->nb_segs == 1 ? make(bytes(frame), priority(frame))
                                     : rte_pktmbuf_copy(frame, pool_, 0, frame->pkt_len);
    if (copy != nullptr) set_carry(copy, carry(frame));
    return copy;
  }

  void discard(Frame frame) noexcept {
    if (reuse_blockers(frame) != 0) [[unlikely]] {
      return free(frame);
    }
    if (spare_count_ == spares_.size()) give_back(batch);
    spares_[spare_count_++] = frame;
  }

  void discard(std::span<const Frame> frames) noexcept {
    std::uint64_t odd = frames.size() > batch ? 1 : 0;
    for (Frame frame : frames) odd |= reuse_blockers(frame);
    if (odd != 0) [[unlikely]] {
      for (Frame frame : frames) discard(frame);
      return;
    }
    reuse(frames);
  }

  bool is_reusable(Frame frame) const noexcept { return reuse_blockers(frame) == 0; }
  void reuse(std::span<const Frame> frames) noexcept {
    if (frames.size() == 1) return discard(frames.front());
    if (spare_count_ + frames.size() > spares_.size()) give_back(batch);
    std::copy_n(frames.data(), frames.size(), spares_.data() + spare_count_);
    spare_count_ += frames.size();
  }

  std::uint32_t peak_held() const noexcept { return peak_held_; }

 private:
  static constexpr std::size_t batch = 64;

  static std::uint32_t users_and_segments(Frame frame) noexcept {
    static_assert(offsetof(rte_mbuf, nb_segs) == offsetof(rte_mbuf, refcnt) + 2);
    std::uint32_t both = 0;
    std::memcpy(&both, reinterpret_cast<const std::byte*>(frame) + offsetof(rte_mbuf, refcnt), sizeof both);
    return both;
  }

  // Returns 0 if the mbuf can be reused as it is: it is from this pool, direct, unchained and unshared.
  std::uint64_t reuse_blockers(Frame frame) const noexcept {
    return (reinterpret_cast<std::uintptr_t>(frame->pool) ^ reinterpret_cast<std::uintptr_t>(pool_)) |
           (frame->ol_flags & (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)) |
           (users_and_segments(frame) ^ 0x1'0001U);
  }

  [[gnu::noinline]] static void free(Frame frame) noexcept { rte_pktmbuf_free(frame); }

  [[gnu::noinline]] bool refill() noexcept {
    if (rte_mempool_get_bulk(pool_, reinterpret_cast<void**>(&spares_[spare_count_]), batch) != 0)
      return false;
    spare_count_ += batch;
    return true;
  }

  [[gnu::noinline]] void give_back(std::size_t count) noexcept {
    spare_count_ -= count;
    rte_mempool_put_bulk(pool_, reinterpret_cast<void**>(spares_.data() + spare_count_),
                         static_cast<unsigned>(count));
  }

  rte_mempool* pool_;
  std::size_t room_;
  std::uint32_t hold_limit_;
  std::uint32_t held_ = 0;
  std::uint32_t peak_held_ = 0;
  std::size_t spare_count_ = 0;
  std::array<Frame, 3 * batch> spares_{};
};

}  // namespace linksmith::inline port
