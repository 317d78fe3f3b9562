#include "tools/matrix/scoreboard.h"

#include <sys/mman.h>

#include <memory>
#include <tuple>

namespace linksmith::matrix {

bool LabCue::is_given(Duration patience) const noexcept { return await_readable(descriptor(), patience); }

Scoreboard::Scoreboard(std::size_t programs) : size_(sizeof(Shared) + programs * sizeof(Fate)) {
  void* const memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "share memory with the lab's nodes");
  shared_ = new (memory) Shared;
  fates_ = {reinterpret_cast<Fate*>(shared_ + 1), programs};
  std::ranges::uninitialized_value_construct(fates_);
}

Scoreboard::~Scoreboard() { munmap(shared_, size_); }

std::vector<int> Scoreboard::descriptors() const {
  return {network_up.descriptor(), go.descriptor(), stop.descriptor(), reports_.writing.get()};
}

void Scoreboard::report() const noexcept { std::ignore = write(reports_.writing.get(), "", 1); }

void Scoreboard::complain(const std::exception& error) const noexcept {
  if (shared_->complaints++ != 0) return;
  std::string_view(error.what()).copy(shared_->complaint.data(), shared_->complaint.size() - 1);
  const auto* const known = dynamic_cast<const Error*>(&error);
  shared_->status = known != nullptr ? known->status() : ExitStatus::could_not_run;
  report();
}

std::size_t Scoreboard::await_reports(Duration patience) const {
  std::array<char, 4096> bytes;
  const ssize_t count = await_readable(reports_.reading.get(), patience)
                            ? read(reports_.reading.get(), bytes.data(), bytes.size())
                            : 0;
  if (shared_->status != ExitStatus::success) throw Error(shared_->status, shared_->complaint.data());
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

}  // namespace linksmith::matrix
