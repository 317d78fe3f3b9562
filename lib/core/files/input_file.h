// Opens, reads and hashes a command's input files.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/input_digest.h"

namespace linksmith::inline files {

struct CloseFile {
  void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Makes open_input() reject pipes and devices on the calling thread, since they could block forever.
void read_only_plain_files() noexcept;

// These throw an InputError that begins with the path.
File open_input(const std::filesystem::path& path);
std::string read_input(const std::filesystem::path& path, std::size_t size_limit);
InputDigest digest_input(const std::filesystem::path& path);

std::string sha256(std::string_view bytes);

}  // namespace linksmith::inline files
