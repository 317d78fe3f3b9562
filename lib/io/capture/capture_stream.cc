#include "io/capture/capture_stream.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <utility>

#include "core/error.h"
#include "core/quantities.h"

namespace linksmith::inline capture {

CaptureStream::CaptureStream(const std::filesystem::path& path) {
  // zlib passes an uncompressed file through unchanged.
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
  if (given_ == block_.size() && is_pcapng_) read_block();
  if (given_ == block_.size()) return failure_.empty() ? unpack(room) : -1;
  const std::size_t size = block_.copy(room.data(), room.size(), given_);
  given_ += size;
  return static_cast<ssize_t>(size);
}

ssize_t CaptureStream::unpack(std::span<char> room) noexcept {
  const int size = gzread(file_.get(), room.data(), static_cast<unsigned>(room.size()));
  if (size > 0) return size;
  int error = Z_OK;
  const std::string_view cause = gzerror(file_.get(), &error);
  is_cut_short_ = error == Z_BUF_ERROR;
  if (error == Z_OK || is_cut_short_) return 0;
  failure_ = cause.substr(cause.find(": ") + 2);  // skips zlib's "<fd:N>: " prefix
  return -1;
}

std::uint32_t CaptureStream::field(std::size_t at) const noexcept {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(&block_[at]);
  return is_big_endian_ ? boost::endian::load_big_u32(bytes) : boost::endian::load_little_u32(bytes);
}

void CaptureStream::set_field(std::size_t at, std::size_t value) noexcept {
  (is_big_endian_ ? boost::endian::store_big_u32 : boost::endian::store_little_u32)(
      reinterpret_cast<unsigned char*>(&block_[at]), static_cast<std::uint32_t>(value));
}

// From the first byte that is not part of a whole pcapng block, the file goes to libpcap unchanged.
void CaptureStream::read_block() {
  constexpr std::uint32_t section_block = 0x0a0d0d0a;
  constexpr std::size_t shortest_block = 12;
  const auto read_to = [this](std::size_t size) {
    const std::size_t start = block_.size();
    block_.resize(size);
    block_.resize(start +
                  static_cast<std::size_t>(
                      size == start ? 0 : std::max<ssize_t>(unpack(std::span(block_).subspan(start)), 0)));
    return block_.size() == size;
  };
  block_.clear();
  given_ = 0;
  is_pcapng_ =
      read_to(shortest_block) && (!std::exchange(is_first_block_, false) || field(0) == section_block);
  if (is_pcapng_ && field(0) == section_block) {
    is_big_endian_ = block_[8] == 0x1a;
    first_snapshot_length_.reset();
  }
  is_pcapng_ = is_pcapng_ && field(4) >= shortest_block && field(4) <= 16 * mebibyte && read_to(field(4));
  if (is_pcapng_) adapt_block(field(0));
}

// libpcap refuses interfaces with different snapshot lengths, so each is set to 0 (no limit). The size of a
// Simple Packet Block depends on the snapshot length, so the block is converted to an Enhanced Packet Block,
// which states its own size.
void CaptureStream::adapt_block(std::uint32_t type) {
  constexpr std::uint32_t interface_block = 1;
  constexpr std::uint32_t simple_block = 3;
  constexpr std::uint32_t enhanced_block = 6;
  if (type == interface_block && block_.size() >= 20) {
    first_snapshot_length_ = first_snapshot_length_.value_or(field(12));
    set_field(12, 0);
  } else if (type == simple_block && block_.size() >= 16 && field(block_.size() - 4) == block_.size()) {
    const std::uint32_t limit = first_snapshot_length_.value_or(0);
    const std::uint32_t captured = limit == 0 ? field(8) : std::min(field(8), limit);
    block_.insert(8, 16, '\0');  // interface 0, no time, and the captured length
    set_field(0, enhanced_block);
    set_field(4, block_.size());
    set_field(20, captured);
    set_field(block_.size() - 4, block_.size());
  }
}

}  // namespace linksmith::inline capture
