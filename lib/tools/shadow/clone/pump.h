// Takes a machine's state from QEMU to a file. While a snapshot is written, the guest may wait for QEMU's
// writes, and some releases leave it frozen if those fail. So QEMU writes to a socket that is read to its end
// whatever becomes of the file.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "core/descriptor.h"
#include "core/mapping.h"
#include "core/quantities.h"

namespace linksmith::shadow::inline clone {

// A file without a name, which only its owner could open: nothing is left of it when its last descriptor is
// closed. Throws an InputError.
Descriptor secret_file(const std::string& folder);

class Pump : Immovable {
 public:
  // It reads nothing yet. Once all is allowed, the file fails if it takes nothing for `patience`.
  Pump(Descriptor file, Duration patience);
  ~Pump();

  // For QEMU, before the rest.
  const Descriptor& inlet() const noexcept { return inlet_; }
  // Lets fewer than that many bytes be written in all, and waits a moment for them. At most about `buffered`
  // of them may lie unread. False if that allows no more than before.
  bool allow(std::uint64_t bytes, std::uint64_t buffered);
  void allow_all();
  // From now on, what it reads is thrown away.
  void discard(const std::string& why);

  // QEMU has written at least that many bytes.
  std::uint64_t taken();
  // Whether the file has nearly all that was read, or has failed. It waits that long.
  bool has_caught_up(Duration patience);
  // Whether QEMU has closed the socket, and all is written or has failed. It waits that long.
  bool has_ended(Duration patience);
  // Empty if there is none.
  std::string failure();
  std::uint64_t bytes();

 private:
  static constexpr std::uint64_t ring_size = 32 * mebibyte;

  bool has_room() const noexcept;
  bool should_write() const noexcept;
  void read_socket(const std::stop_token& stop);
  void write_file();
  // Returns the most that can then lie unread.
  std::uint64_t set_buffer(std::uint64_t bytes) const;

  Descriptor inlet_;
  Descriptor outlet_;
  Descriptor file_;
  Duration patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Mapping ring_{ring_size};
  std::uint64_t allowed_ = 0;
  std::uint64_t read_ = 0;
  std::uint64_t written_ = 0;
  bool closed_ = false;
  bool is_awaited_ = false;
  std::string failure_;
  std::jthread writer_;
  std::jthread reader_;
};

}  // namespace linksmith::shadow::inline clone
