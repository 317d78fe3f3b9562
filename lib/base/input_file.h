// Files that a command reads.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace linksmith {

struct CloseFile {
  void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// What a result records about one of its inputs.
struct InputDigest {
  std::filesystem::path path;
  std::string sha256;
};

// From now on, this thread is refused pipes and devices, for which it could wait without end.
void read_only_plain_files() noexcept;

// These throw an InputError that begins with the path.
File open_input(const std::filesystem::path& path);
std::string read_input(const std::filesystem::path& path, std::size_t size_limit);
InputDigest digest_input(const std::filesystem::path& path);

std::string sha256(std::string_view bytes);

}  // namespace linksmith
