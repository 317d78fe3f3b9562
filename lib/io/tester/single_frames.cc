#include "io/tester/single_frames.h"

#include "io/tester/bursts.h"

namespace linksmith::inline tester {

bool send_frame(Port& port, const MbufPool& pool, Bytes frame) {
  return TxBurst(pool).send_copy(frame, {&port});
}

std::vector<std::vector<std::uint8_t>> receive_frames(Port& port) {
  std::vector<std::vector<std::uint8_t>> frames;
  RxBurst(port, false).receive([&](rte_mbuf* frame, Time /*arrival*/) {
    const Bytes bytes = MbufStore::bytes(frame);
    frames.emplace_back(bytes.begin(), bytes.end());
  });
  return frames;
}

}  // namespace linksmith::inline tester
