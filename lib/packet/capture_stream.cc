#include "packet/capture_stream.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "base/error.h"
#include "base/quantities.h"

namespace linksmith {

CaptureStream::CaptureStream(const std::filesystem::path& path) {
  // zlib passes a file that is not compressed as it is.
  file_.reset(
      gzdopen(checked(fcntl(fileno(open_input(path).get()), F_DUPFD_CLOEXEC, 0), "read a capture"), "rb"));
  if (!file_) throw std::bad_alloc();
}

File CaptureStream::open() {
  const auto read_some = [](void* self, char* bytes, std::size_t size) {
    return static_cast<CaptureStream*>(self)->read({bytes, std::min<std::size_t>(size, gibibyte)});
  };
  File stream(fopencookie(this, "rb", {read_some, nullptr, nullptr, nullptr}));
  if (!stream) throw std::bad_alloc();
  return stream;
}

ssize_t CaptureStream::read(std::span<char> room) noexcept {
  const int size = gzread(file_.get(), room.data(), static_cast<unsigned>(room.size()));
  if (size > 0) {
    unify_snapshot_lengths(room.first(static_cast<std::size_t>(size)));
    return size;
  }
  int error = Z_OK;
  const std::string_view cause = gzerror(file_.get(), &error);
  is_cut_short_ = error == Z_BUF_ERROR;
  if (error == Z_OK || is_cut_short_) return 0;
  failure_ = cause.substr(cause.find(": ") + 2);  // after the descriptor's number
  return -1;
}

// libpcap refuses an interface whose snapshot length is not the first one's. 0 stands for no limit.
void CaptureStream::unify_snapshot_lengths(std::span<char> bytes) noexcept {
  constexpr std::uint32_t section_block = 0x0a0d0d0a;
  constexpr std::uint32_t interface_block = 1;
  constexpr std::size_t snapshot_length_end = 16;
  const auto field = [this](std::size_t at) {
    return is_big_endian_ ? boost::endian::load_big_u32(&head_[at])
                          : boost::endian::load_little_u32(&head_[at]);
  };
  while (is_pcapng_ && !bytes.empty()) {
    std::uint64_t step = 1;
    if (offset_ < head_.size()) {
      head_[offset_] = static_cast<std::uint8_t>(bytes.front());
    } else if (field(0) == interface_block && offset_ < snapshot_length_end) {
      bytes.front() = 0;
    } else {
      step = std::min<std::uint64_t>(field(4) - offset_, bytes.size());
    }
    bytes = bytes.subspan(step);
    offset_ += step;
    if (offset_ == head_.size()) {
      if (field(0) == section_block) is_big_endian_ = head_[8] == 0x1a;
      is_pcapng_ = field(0) == section_block || !is_first_block_;
      is_first_block_ = false;
    }
    if (offset_ >= head_.size() && offset_ >= field(4)) offset_ = 0;
  }
}

}  // namespace linksmith
