// Streams a machine's state from QEMU to a file. During a snapshot the guest may block on QEMU's writes, and
// some QEMU releases leave it frozen if a write fails. So QEMU writes to a socket that is always read to EOF,
// even if the file fails.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "core/descriptor.h"
#include "core/mapping.h"
#include "core/quantities.h"

namespace linksmith::shadow::inline clone {

// Opens an unnamed file that only its owner can access, and that vanishes when its last descriptor is closed.
// Throws an InputError.
Descriptor private_temp_file(const std::string& folder);

class SnapshotWriter : Immovable {
 public:
  // Reads nothing until allowed. After allow_all(), the snapshot fails if the file stalls for `patience`.
  SnapshotWriter(Descriptor file, Duration patience);
  ~SnapshotWriter();

  // The socket to pass to QEMU. Take it before calling any other method.
  const Descriptor& qemu_end() const noexcept { return qemu_end_; }
  // Lets QEMU write fewer than `bytes` in total, and waits briefly for them. At most about `buffered` bytes
  // may stay unread in the socket. Returns false if this allows no more than before.
  bool allow(std::uint64_t bytes, std::uint64_t buffered);
  void allow_all();
  // Fails the snapshot. From now on, data from QEMU is read and thrown away.
  void discard(const std::string& why);

  // A lower bound on the bytes that QEMU has written.
  std::uint64_t taken();
  // Waits up to `patience` until nearly all data read so far is in the file, or the file has failed.
  bool has_caught_up(Duration patience);
  // Waits up to `patience` until QEMU has closed the socket, and all data is written or the file has failed.
  bool has_ended(Duration patience);
  // Empty if nothing has failed.
  std::string failure();
  std::uint64_t bytes();

 private:
  static constexpr std::uint64_t ring_size = 32 * mebibyte;

  bool has_room() const noexcept;
  bool should_write() const noexcept;
  void read_socket(const std::stop_token& stop);
  void write_file();
  // Sizes the socket's send buffer. Returns the most bytes that the socket can then hold unread.
  std::uint64_t set_buffer(std::uint64_t bytes) const;

  Descriptor qemu_end_;
  Descriptor read_end_;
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
