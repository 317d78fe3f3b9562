// What the fuzz targets share. A parser may refuse its input as bad. Any other exception, a
// broken promise or a sanitizer's report is a finding.
#pragma once

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "core/descriptor.h"
#include "core/files/input_file.h"

namespace linksmith {

// Each target has one.
void try_input(const std::string& input);

inline void promise(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", what);
  std::abort();
}

template <class Parse>
auto unless_refused(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    if (error.status() != ExitStatus::bad_input) throw;
    return std::nullopt;
  }
}

// If `parse` takes the text, it must also take what `write` makes of the value, and lose nothing on the way.
template <class Parse, class Write>
void read_back(const std::string& text, Parse parse, Write write) {
  const auto value = unless_refused([&] { return parse(text); });
  if (!value) return;
  const std::string written = write(*value);
  const std::string again = write(parse(written));
  if (again != written) promise(false, fmt::format("'{}' reads back as '{}'", written, again));
}

// For the readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : file_(memfd_create("input", 0)) {
    promise(write(file_.get(), content.data(), content.size()) == std::ssize(content), "the input is stored");
  }

  std::filesystem::path path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace linksmith

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming): libFuzzer's entry, once a
// program
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // An input may name a file.
  linksmith::read_only_plain_files();
  linksmith::try_input({data, data + size});
  return 0;
}
