#include "io/port/wire.h"

#include <rte_errno.h>
#include <rte_eth_ring.h>
#include <rte_lcore.h>
#include <rte_mbuf.h>
#include <rte_ring.h>

#include "core/error.h"

#ifdef __SANITIZE_THREAD__
extern "C" void AnnotateBenignRaceSized(const char* file, int line, const volatile void* start,
                                        std::size_t size, const char* what);
#endif

namespace linksmith::inline port {
namespace {

rte_ring* make_ring(const char* name, std::uint32_t slots) {
  rte_ring* const ring = rte_ring_create(name, slots, SOCKET_ID_ANY, RING_F_SP_ENQ | RING_F_SC_DEQ);
  if (ring == nullptr) throw RunError("cannot make an in-process ring: " + system_message(rte_errno));
  return ring;
}

std::uint16_t make_device(const char* name, rte_ring* in, rte_ring* out) {
  const int id = rte_eth_from_rings(name, &in, 1, &out, 1, rte_socket_id());
  if (id < 0) throw RunError("cannot make an in-process port: " + system_message(rte_errno));
  return static_cast<std::uint16_t>(id);
}

void empty_ring(rte_ring* ring) noexcept {
  for (void* frame = nullptr; rte_ring_dequeue(ring, &frame) == 0;)
    rte_pktmbuf_free(static_cast<rte_mbuf*>(frame));
}

}  // namespace

void Wire::FreeRing::operator()(rte_ring* ring) const noexcept {
  empty_ring(ring);
  rte_ring_free(ring);
}

Wire::Wire(Eal& eal, const MbufPool& pool)
    : inward_(make_ring("inward", inward_slots)),
      outward_(make_ring("outward", outward_slots)),
      tester_end_(eal, make_device("tester", outward_.get(), inward_.get()), inward_.get(), pool),
      emulator_end_(eal, make_device("emulator", inward_.get(), outward_.get()), outward_.get(), pool) {
#ifdef __SANITIZE_THREAD__
  // The mbufs pass between threads through rings inside DPDK, whose ordering ThreadSanitizer cannot see.
  const auto excuse = [](rte_mempool* /*pool*/, void* /*argument*/, rte_mempool_memhdr* part,
                         unsigned /*index*/) {
    AnnotateBenignRaceSized(__FILE__, __LINE__, part->addr, part->len, "mbufs on the wire");
  };
  rte_mempool_mem_iter(pool.get(), excuse, nullptr);
#endif
  tester_end_.start();
  emulator_end_.start();
}

void Wire::empty() noexcept {
  empty_ring(inward_.get());
  empty_ring(outward_.get());
}

}  // namespace linksmith::inline port
