#include "tools/shadow/clone/snapshot_writer.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>

#include "core/descriptor.h"
#include "core/machine.h"
#include "core/process/sockets.h"
#include "core/units.h"

namespace linksmith::shadow::inline clone {
namespace {

constexpr std::uint64_t no_limit = ~std::uint64_t{0};

}  // namespace

Descriptor private_temp_file(const std::string& folder) {
  Descriptor file(open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file.get() < 0) throw InputError({folder}, "cannot keep snapshots there: " + system_message(errno));
  return file;
}

SnapshotWriter::SnapshotWriter(Descriptor file, Duration patience)
    : file_(std::move(file)), patience_(patience) {
  SocketEnds ends(SOCK_STREAM, "make a socket for a snapshot");
  qemu_end_ = std::move(ends.near);
  read_end_ = std::move(ends.far);
  set_buffer(0);
  ring_.touch(0, ring_size);
  writer_ = std::jthread([this] { write_file(); });
  reader_ = std::jthread([this](const std::stop_token& stop) { read_socket(stop); });
}

SnapshotWriter::~SnapshotWriter() { discard("it was given up"); }

// The kernel doubles SO_SNDBUF, and lets a write start while there is any room. One write can add at most
// half of the buffer.
std::uint64_t SnapshotWriter::set_buffer(std::uint64_t bytes) const {
  int size = static_cast<int>(std::min(bytes / 3, mebibyte));
  socklen_t length = sizeof size;
  setsockopt(qemu_end_.get(), SOL_SOCKET, SO_SNDBUF, &size, length);
  getsockopt(qemu_end_.get(), SOL_SOCKET, SO_SNDBUF, &size, &length);
  return static_cast<std::uint64_t>(size) * 3 / 2;
}

bool SnapshotWriter::allow(std::uint64_t bytes, std::uint64_t buffered) {
  std::unique_lock lock(mutex_);
  const std::uint64_t readable =
      bytes - std::min(bytes, set_buffer(std::min(buffered, bytes - std::min(bytes, allowed_))));
  const bool is_more = readable > read_;
  allowed_ = std::max(allowed_, readable);
  changed_.notify_all();
  changed_.wait_for(lock, std::chrono::milliseconds(5), [this] { return read_ >= allowed_; });
  return is_more;
}

void SnapshotWriter::allow_all() {
  set_buffer(no_limit);
  qemu_end_ = {};
  const std::scoped_lock lock(mutex_);
  allowed_ = no_limit;
  changed_.notify_all();
}

void SnapshotWriter::discard(const std::string& why) {
  allow_all();
  const std::scoped_lock lock(mutex_);
  if (failure_.empty()) failure_ = why;
  changed_.notify_all();
}

std::uint64_t SnapshotWriter::taken() {
  const std::scoped_lock lock(mutex_);
  int unread = 0;
  ioctl(read_end_.get(), FIONREAD, &unread);
  return read_ + static_cast<std::uint64_t>(unread);
}

bool SnapshotWriter::has_caught_up(Duration patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience,
                           [this] { return read_ - written_ < mebibyte || !failure_.empty(); });
}

bool SnapshotWriter::has_ended(Duration patience) {
  std::unique_lock lock(mutex_);
  is_awaited_ = true;
  changed_.notify_all();
  return changed_.wait_for(lock, patience,
                           [this] { return closed_ && (written_ == read_ || !failure_.empty()); });
}

std::string SnapshotWriter::failure() {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

std::uint64_t SnapshotWriter::bytes() {
  const std::scoped_lock lock(mutex_);
  return written_;
}

bool SnapshotWriter::has_room() const noexcept { return read_ - written_ < ring_size || !failure_.empty(); }

void SnapshotWriter::read_socket(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (bool is_wide = false; !closed_;) {
    changed_.wait(lock, [this] { return allowed_ == no_limit || (read_ < allowed_ && has_room()); });
    // After allow_all(), the guest waits for this thread.
    if (allowed_ == no_limit && !std::exchange(is_wide, true)) raise_thread_priority();
    if (!changed_.wait_for(lock, patience_, [this] { return has_room(); }))
      failure_ = "its file has taken nothing for " + to_text(patience_);
    const std::uint64_t room = failure_.empty() ? ring_size - (read_ - written_) : ring_size;
    const std::uint64_t wanted = std::min({allowed_ - read_, room, ring_size - read_ % ring_size});
    lock.unlock();
    const ssize_t size = recv(read_end_.get(), ring_.start() + read_ % ring_size, wanted, MSG_DONTWAIT);
    if (size < 0) await_readable(read_end_.get(), std::chrono::milliseconds(20));
    // A background snapshot writes a few bytes for each empty page.
    if (is_wide && size > 0 && static_cast<std::uint64_t>(size) < std::min(wanted, 4 * kibibyte))
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    lock.lock();
    read_ += static_cast<std::uint64_t>(std::max<ssize_t>(size, 0));
    closed_ = size == 0 || stop.stop_requested();
    if (closed_ || read_ >= allowed_ || should_write()) changed_.notify_all();
  }
}

// Until has_ended() is called, writes are put off where possible, to leave the CPUs to the paused machines.
bool SnapshotWriter::should_write() const noexcept {
  return read_ - written_ >= (is_awaited_            ? (closed_ ? 1 : mebibyte)
                              : allowed_ == no_limit ? ring_size * 3 / 4
                                                     : mebibyte);
}

void SnapshotWriter::write_file() {
  // Lowers the priority of this thread only, in favour of the guests.
  static_cast<void>(nice(5) < 0);
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return should_write() || !failure_.empty(); });
    if (!failure_.empty()) return;
    const std::uint64_t wanted = std::min({read_ - written_, mebibyte, ring_size - written_ % ring_size});
    lock.unlock();
    const ssize_t size = write(file_.get(), ring_.start() + written_ % ring_size, wanted);
    const int error = errno;
    lock.lock();
    if (size < 0 && failure_.empty()) failure_ = system_message(error);
    written_ += static_cast<std::uint64_t>(std::max<ssize_t>(size, 0));
    changed_.notify_all();
  }
}

}  // namespace linksmith::shadow::inline clone
