// The base class of the ports that use AF_PACKET sockets. It splits the kernel's GSO packets into the frames
// that a wire would carry, and gives each frame its arrival time.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <string>

#include "core/descriptor.h"
#include "io/port/mbuf_meta.h"
#include "io/port/mbuf_pool.h"
#include "io/port/port.h"
#include "link/packet/kernel_packet.h"

namespace linksmith::inline port {

class PacketPort : public Port {
 public:
  std::size_t receive(std::span<rte_mbuf*> frames) noexcept final;
  bool has_meta() const noexcept final { return true; }
  PortLosses losses() noexcept final;
  std::optional<int> wake_descriptor() const noexcept final { return socket(); }

 protected:
  static constexpr std::size_t batch = 32;

  // `name` appears in error messages.
  PacketPort(Descriptor socket, std::string name, const MbufPool& pool);

  // Replaces the previous batch with up to `batch` new packets, and returns their number.
  virtual std::size_t fetch() noexcept = 0;
  // A packet of the current batch; nullopt if it was truncated.
  virtual std::optional<KernelPacket> fetched(std::size_t index) noexcept = 0;

  int socket() const noexcept { return socket_.get(); }
  const MbufMeta& meta_of(rte_mbuf* frame) const noexcept { return meta_field_.of(frame); }
  void miss() noexcept { ++missed_; }
  // Binds the socket to one ifindex, or to all interfaces if that is 0.
  void attach(int interface);
  // Enlarges a socket buffer. Exceeding the host's rmem_max or wmem_max needs CAP_NET_ADMIN on the host.
  void enlarge(int forced_option, int option);

  template <class Value>
  void set(int level, int option, const Value& value) {
    checked(setsockopt(socket(), level, option, &value, sizeof value), "set up the socket on " + name_);
  }

 private:
  void refill() noexcept;
  bool open_next() noexcept;

  Descriptor socket_;
  std::string name_;
  rte_mempool* pool_;
  MbufMetaField meta_field_;
  std::atomic<std::uint64_t> missed_ = 0;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  Time drained_at_{};  // the socket was empty at this time or later
  Time earliest_arrival_{};
  Time fetched_at_{};
  Time tallied_at_{};
  Time wall_clock_epoch_ = Time::min();
  Segmenter segmenter_;
  MbufMeta arrival_{};
};

}  // namespace linksmith::inline port
