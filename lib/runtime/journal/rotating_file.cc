#include "runtime/journal/rotating_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/machine.h"
#include "core/stop_signal.h"

namespace linksmith::inline journal {

namespace fs = std::filesystem;

RotatingFile::RotatingFile(fs::path path, Rotation rotation, std::string header)
    : path_(std::move(path)),
      rotation_(rotation),
      header_(std::move(header)),
      part_size_(header_.size()),
      buffer_(header_) {
  std::error_code absent;
  const fs::file_status old = fs::status(path_, absent);
  regular_ = !fs::exists(old) || (fs::is_regular_file(old) && !is_standard_output(path_));
  if (rotation_.size && !regular_) throw InputError({path_.string()}, "only an ordinary file can be rotated");
  if (rotation_.size) refuse_old_parts();
  descriptor_ = shared_standard_output(path_);
  if (descriptor_.get() >= 0) return;
  descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (descriptor_.get() < 0) throw InputError({path_.string()}, "cannot write it: " + system_message(errno));
  created_ = !fs::exists(old);
  checked(fcntl(descriptor_.get(), F_SETFL, O_APPEND | O_NONBLOCK), "set up " + path_.string());
}

RotatingFile::~RotatingFile() {
  if (created_ && !started_) unlink(path_.c_str());
}

fs::path RotatingFile::part_path(std::uint64_t part) const {
  return part == 0 ? path_ : fs::path(fmt::format("{}.{}", path_.string(), part));
}

// Parts left by an earlier run would be mistaken for parts of this run.
void RotatingFile::refuse_old_parts() const {
  const std::string stem = path_.filename().string() + '.';
  std::error_code unreadable;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(fs::absolute(path_).parent_path(), unreadable)) {
    const std::string name = entry.path().filename();
    if (name.size() > stem.size() && name.starts_with(stem) &&
        name.find_first_not_of("0123456789", stem.size()) == std::string::npos)
      throw InputError(
          {path_.string()},
          fmt::format("{} is in the way of its parts; remove the old parts, or choose another name", name));
  }
}

void RotatingFile::add(std::string_view entry) {
  if (failure_.empty() && rotation_.size && part_size_ + entry.size() > *rotation_.size &&
      part_size_ > header_.size())
    next_part();
  if (!failure_.empty()) {
    ++lost_;
    return;
  }
  buffer_ += entry;
  part_size_ += entry.size();
  entry_ends_.push_back(buffer_.size());
  if (buffer_.size() >= 256 * kibibyte) flush();
}

void RotatingFile::next_part() {
  flush();
  if (!failure_.empty()) return;
  descriptor_ = Descriptor(open(part_path(++part_).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (descriptor_.get() < 0) {
    failure_ = system_message(errno);
    return;
  }
  if (rotation_.keep && part_ >= *rotation_.keep) unlink(part_path(part_ - *rotation_.keep).c_str());
  buffer_ = header_;
  part_size_ = header_.size();
}

std::size_t RotatingFile::write_buffer() {
  std::size_t done = 0;
  while (done < buffer_.size() && failure_.empty()) {
    const ssize_t count = write(descriptor_.get(), buffer_.data() + done, buffer_.size() - done);
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EAGAIN && errno != EINTR) {
      failure_ = system_message(errno);
    } else if (!await_writable(descriptor_.get(), std::chrono::milliseconds(200)) &&
               (stop_signal() != 0 || machine_time() >= deadline_.load())) {
      failure_ = "nothing was reading it";
    }
  }
  return done;
}

void RotatingFile::flush() {
  if (!std::exchange(started_, true) && regular_ && ftruncate(descriptor_.get(), 0) != 0)
    failure_ = system_message(errno);
  const std::size_t done = write_buffer();
  const auto whole =
      static_cast<std::size_t>(std::ranges::upper_bound(entry_ends_, done) - entry_ends_.begin());
  written_ += whole;
  lost_ += entry_ends_.size() - whole;
  if (done < buffer_.size() && regular_) {
    // Truncate a partial entry, which could make a reader reject the file.
    const std::size_t sound = part_size_ - buffer_.size() + (whole == 0 ? 0 : entry_ends_[whole - 1]);
    if (ftruncate(descriptor_.get(), static_cast<off_t>(sound)) != 0)
      failure_ += ", and its last entry is cut short";
  }
  buffer_.clear();
  entry_ends_.clear();
}

}  // namespace linksmith::inline journal
