#include <array>
#include <utility>

#include "dataplane/agenda.h"
#include "dataplane/label.h"
#include "dataplane/tester.h"

namespace linksmith {
namespace {

class Generator final : public Role {
 public:
  Generator(StreamSet& set, Wire& wire, const MbufPool& pool) : wire_(wire), pool_(pool.get()) {
    for (std::size_t i = 0; i < set.streams.size(); ++i)
      sources_.push_back({{}, &set.streams[i], set.channels[i]});
  }

  // Sends at most one burst, so that the time in every probe is fresh.
  Time poll(Time now) noexcept override {
    if (!std::exchange(begun_, true)) {
      for (Source& source : sources_) agenda_.by(source.stream->begin(now), source);
      return now;
    }
    std::array<rte_mbuf*, 32> burst;
    const std::size_t room = std::min(burst.size(), wire_.tester_room());
    std::size_t count = 0;
    for (bool blocked = false; !blocked && count < burst.size();) {
      Source* const source = agenda_.pop_due(now);
      if (source == nullptr) break;
      if (source->stream->finished()) continue;
      rte_mbuf* const frame = count < room ? rte_pktmbuf_alloc(pool_) : nullptr;
      blocked = frame == nullptr;
      if (blocked) {
        source->stream->note_full_port();
      } else {
        burst[count++] = fill(frame, *source, now);
      }
      agenda_.by(source->stream->next_send(), *source);
    }
    if (count != 0) wire_.tester_end().send({burst.data(), count});
    return agenda_.next_deadline();
  }

 private:
  struct Source : Appointment {
    StreamRun* stream;
    std::uint32_t channel;
  };

  rte_mbuf* fill(rte_mbuf* frame, const Source& source, Time now) noexcept {
    frame->pkt_len = frame->data_len = static_cast<std::uint16_t>(source.stream->next_length());
    source.stream->send({rte_pktmbuf_mtod(frame, std::uint8_t*), frame->data_len}, now);
    label_.of(frame) = {now, source.channel};
    return frame;
  }

  Wire& wire_;
  rte_mempool* pool_;
  LabelField label_;
  std::vector<Source> sources_;
  Agenda<Source> agenda_;
  bool begun_ = false;
};

}  // namespace

std::unique_ptr<Role> make_generator(StreamSet& set, Wire& wire, const MbufPool& pool) {
  return std::make_unique<Generator>(set, wire, pool);
}

}  // namespace linksmith
