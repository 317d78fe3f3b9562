#include "core/process/output_pipe.h"

#include <fcntl.h>

#include <array>

namespace linksmith::inline process {

OutputPipe::OutputPipe(EventLoop& loop, Reader reader) : reader_(std::move(reader)) {
  fcntl(ends_.reading.get(), F_SETFL, O_NONBLOCK);
  watch_ = loop.on_readable(ends_.reading.get(), [this] { drain(); });
}

void OutputPipe::drain() {
  std::array<char, 64 * kibibyte> block;
  for (int round = 0; round < 32 && watch_; ++round) {
    const ssize_t size = read(ends_.reading.get(), block.data(), block.size());
    if (size < 0) return;
    size == 0 ? close() : reader_({block.data(), static_cast<std::size_t>(size)});
  }
}

void OutputPipe::close() {
  watch_.reset();
  ends_.reading = {};
}

}  // namespace linksmith::inline process
