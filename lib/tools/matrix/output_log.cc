#include "tools/matrix/output_log.h"

#include <fmt/format.h>

#include <algorithm>

namespace linksmith::matrix {

void OutputLog::put(std::string_view text) {
  if (text.empty()) return;
  const std::string attempt = "write " + path_.string();
  if (file_.get() < 0)
    file_ = Descriptor(checked(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), attempt));
  while (!text.empty())
    text.remove_prefix(static_cast<std::size_t>(
        checked(static_cast<int>(write(file_.get(), text.data(), text.size())), attempt)));
}

void OutputLog::add(std::string_view text) {
  const std::string_view start = text.substr(0, kept_at_each_end - std::min(printed_, kept_at_each_end));
  put(start);
  printed_ += text.size();
  end_ += text.substr(start.size());
  if (end_.size() > 2 * kept_at_each_end) end_.erase(0, end_.size() - kept_at_each_end);
}

void OutputLog::finish() {
  end_.erase(0, end_.size() - std::min(end_.size(), kept_at_each_end));
  if (printed_ > 2 * kept_at_each_end)
    put(fmt::format("\n[linksmith left out {} bytes here]\n", printed_ - 2 * kept_at_each_end));
  put(end_);
}

}  // namespace linksmith::matrix
