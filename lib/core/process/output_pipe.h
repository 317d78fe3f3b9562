// A pipe from which this process reads a child's output without ever blocking.
#pragma once

#include <functional>
#include <string_view>

#include "core/descriptor.h"
#include "core/process/event_loop.h"

namespace linksmith::inline process {

class OutputPipe : Immovable {
 public:
  using Reader = std::function<void(std::string_view)>;

  // The loop passes whatever arrives to `reader`.
  OutputPipe(EventLoop& loop, Reader reader);

  // The end for the child. Take it once, and close it when the child has started.
  Descriptor take_writing_end() noexcept { return std::move(ends_.writing); }
  // Reads what is waiting now, up to 2 MiB.
  void drain();
  // Stops reading. The reader may call this.
  void close();

 private:
  Reader reader_;
  PipeEnds ends_;
  EventLoop::Watch watch_;
};

}  // namespace linksmith::inline process
