#include "io/capture/capture_file.h"

#include <fmt/format.h>
#include <pcap/pcap.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.h"
#include "core/files/file_type.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "io/capture/capture_stream.h"
#include "io/capture/link_types.h"

namespace linksmith::inline capture {
namespace {

constexpr std::int64_t last_pcap_second = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint32_t longest_believable_frame = 8 * mebibyte;

}  // namespace

CaptureReader::CaptureReader(std::filesystem::path path)
    : path_(std::move(path)), stream_(std::make_unique<CaptureStream>(path_)) {
  File file = stream_->open();
  std::array<char, PCAP_ERRBUF_SIZE> cause{};
  handle_.reset(
      pcap_fopen_offline_with_tstamp_precision(file.get(), PCAP_TSTAMP_PRECISION_NANO, cause.data()));
  if (!handle_) {
    file.reset();
    refuse_wrong_file_type(path_, Expected::capture);
    throw InputError({path_.string()},
                     fmt::format("not a pcap or pcapng capture: {}",
                                 stream_->failure().empty() ? cause.data() : stream_->failure()));
  }
  static_cast<void>(file.release());  // the handle closes it
  link_type_ = pcap_datalink(handle_.get());
  if (link_type_ != DLT_EN10MB && !foreign_header_size(link_type_)) {
    throw InputError({path_.string()},
                     fmt::format("its link type is {}; capture Ethernet or raw IP, or with 'tcpdump -i any'",
                                 pcap_datalink_val_to_description_or_dlt(link_type_)));
  }
}

CaptureReader::~CaptureReader() = default;

void CaptureReader::note_end(int outcome) {
  if (!stream_->failure().empty()) refuse_frame(stream_->failure());
  const std::string_view cause = outcome == PCAP_ERROR_BREAK ? "" : pcap_geterr(handle_.get());
  if (cause.starts_with("truncated") || (cause.empty() && stream_->is_cut_short())) {
    warnings_ = {fmt::format("{} was cut short, as when its writer is killed; its {} whole frames were read",
                             path_.string(), frame_number_ - 1)};
    return;
  }
  // In a pcapng file, libpcap reads a later section's length in the first section's byte order.
  if (cause.find("block size") != std::string_view::npos) {
    refuse_frame(
        fmt::format("the capture is damaged, or was joined from captures of different byte order ({}); "
                    "mergecap joins those",
                    cause));
  }
  if (cause.find("the first interface") != std::string_view::npos) {
    refuse_frame(fmt::format(
        "the capture mixes interfaces of different link types ({}); save each interface to a file of its own",
        cause));
  }
  if (!cause.empty()) refuse_frame(cause);
}

std::optional<CapturedFrame> CaptureReader::next() {
  pcap_pkthdr* header = nullptr;
  const std::uint8_t* data = nullptr;
  ++frame_number_;
  const int outcome = pcap_next_ex(handle_.get(), &header, &data);
  throw_if_stopped();
  if (outcome != 1) {
    note_end(outcome);
    return std::nullopt;
  }
  // The file's seconds are unsigned, but libpcap reads those after January 2038 as negative.
  std::int64_t second = header->ts.tv_sec;
  if (second < 0) second += last_pcap_second + 1;
  if (second < 0 || second > last_pcap_second || header->ts.tv_usec < 0)
    refuse_frame("its time is out of range");
  if (header->len > longest_believable_frame) refuse_frame(fmt::format("it claims {} bytes", header->len));
  CapturedFrame frame{Time(to_duration({second, header->ts.tv_usec})),
                      {data, header->caplen},
                      std::max(header->len, header->caplen)};
  if (link_type_ == DLT_EN10MB) return frame;
  const auto ethernet = ethernet_header_for(link_type_, frame.bytes);
  const Bytes packet = frame.bytes.subspan(std::min(*foreign_header_size(link_type_), frame.bytes.size()));
  converted_.assign(ethernet.begin(), ethernet.end());
  converted_.insert(converted_.end(), packet.begin(), packet.end());
  frame.length = static_cast<std::uint32_t>(frame.length - frame.bytes.size() + converted_.size());
  frame.bytes = Bytes(converted_).first(std::min<std::size_t>(converted_.size(), longest_captured_frame));
  return frame;
}

int CaptureReader::snapshot_length() const {
  return link_type_ == DLT_EN10MB ? pcap_snapshot(handle_.get()) : longest_captured_frame;
}

void CaptureReader::refuse_frame(std::string_view why) const {
  throw InputError({path_.string()}, fmt::format("frame {}: {}", frame_number_, why));
}

CaptureWriter::CaptureWriter(OutputFile& file, int snapshot_length)
    : file_(file),
      format_(pcap_open_dead_with_tstamp_precision(DLT_EN10MB, snapshot_length, PCAP_TSTAMP_PRECISION_NANO)),
      dumper_(pcap_dump_fopen(format_.get(), file.open_stream().release())) {
  if (!dumper_) file_.fail();
}

void CaptureWriter::write(const CapturedFrame& frame) {
  const auto second = std::chrono::floor<std::chrono::seconds>(frame.time.time_since_epoch());
  if (second.count() > last_pcap_second)
    throw InputError("a departure falls after 2106, which pcap cannot hold");
  const pcap_pkthdr header{{second.count(), (frame.time.time_since_epoch() - second).count()},
                           static_cast<std::uint32_t>(frame.bytes.size()),
                           frame.length};
  pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, frame.bytes.data());
  if (std::ferror(pcap_dump_file(dumper_.get())) != 0) file_.fail();
}

void CaptureWriter::commit() {
  if (pcap_dump_flush(dumper_.get()) != 0) file_.fail();
  file_.commit();
}

}  // namespace linksmith::inline capture
