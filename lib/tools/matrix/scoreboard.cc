#include "tools/matrix/scoreboard.h"

#include <sys/mman.h>

#include <memory>
#include <tuple>

namespace linksmith::matrix {

bool LabSignal::has_fired(Duration timeout) const noexcept { return await_readable(descriptor(), timeout); }

Scoreboard::Scoreboard(std::size_t programs) : size_(sizeof(Shared) + programs * sizeof(ProgramState)) {
  void* const memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked(memory == MAP_FAILED ? -1 : 0, "share memory with the lab's nodes");
  shared_ = new (memory) Shared;
  program_states_ = {reinterpret_cast<ProgramState*>(shared_ + 1), programs};
  std::ranges::uninitialized_value_construct(program_states_);
}

Scoreboard::~Scoreboard() { munmap(shared_, size_); }

std::vector<int> Scoreboard::descriptors() const {
  return {network_up.descriptor(), go.descriptor(), stop.descriptor(), reports_.writing.get()};
}

void Scoreboard::report() const noexcept { std::ignore = write(reports_.writing.get(), "", 1); }

void Scoreboard::report_failure(const std::exception& error) const noexcept {
  if (shared_->failure_count++ != 0) return;
  std::string_view(error.what()).copy(shared_->failure_text.data(), shared_->failure_text.size() - 1);
  const auto* const known = dynamic_cast<const Error*>(&error);
  shared_->status = known != nullptr ? known->status() : ExitStatus::could_not_run;
  report();
}

std::size_t Scoreboard::await_reports(Duration timeout) const {
  std::array<char, 4096> bytes;
  const ssize_t count = await_readable(reports_.reading.get(), timeout)
                            ? read(reports_.reading.get(), bytes.data(), bytes.size())
                            : 0;
  if (shared_->status != ExitStatus::success) throw Error(shared_->status, shared_->failure_text.data());
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

}  // namespace linksmith::matrix
