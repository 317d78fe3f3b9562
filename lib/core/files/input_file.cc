#include "core/files/input_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "core/error.h"
#include "core/units.h"

namespace linksmith::inline files {
namespace {

constexpr std::size_t most_from_a_pipe = 256 * mebibyte;

thread_local bool only_plain_files = false;

class Sha256 {
 public:
  Sha256() {
    if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
      throw RunError("OpenSSL offers no SHA-256");
    }
  }

  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

[[noreturn]] void refuse(const std::filesystem::path& path, int number) {
  throw InputError({path.string()}, "cannot read it: " + system_message(number));
}

template <class Take>
void read_blocks(const std::filesystem::path& path, Take take) {
  const File file = open_input(path);
  std::vector<char> block(64 * kibibyte);
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    take(std::string_view(block.data(), size));
  }
  if (std::ferror(file.get()) != 0) refuse(path, errno);
}

}  // namespace

void read_only_plain_files() noexcept { only_plain_files = true; }

File open_input(const std::filesystem::path& path) {
  if (std::error_code absent; only_plain_files && std::filesystem::is_other(path, absent))
    throw InputError({path.string()}, "a running network reads only plain files, not pipes or devices");
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse(path, errno);
  if (std::filesystem::is_directory(path)) refuse(path, EISDIR);
  return file;
}

std::string read_input(const std::filesystem::path& path, std::size_t size_limit) {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  // The size of a pipe or a device is unknown until it has been read, so it gets a lower limit.
  const std::size_t limit = unknown ? std::min(size_limit, most_from_a_pipe) : size_limit;
  const auto require_room = [&](std::uintmax_t bytes) {
    if (bytes <= limit) return;
    throw InputError({path.string()}, fmt::format("it is over the limit of {}{}", rounded_bytes(limit),
                                                  limit < size_limit ? " for a pipe; use a file" : ""));
  };
  std::string content;
  if (!unknown) {
    require_room(size);
    content.reserve(size);
  }
  read_blocks(path, [&](std::string_view block) {
    require_room(content.size() + block.size());
    content += block;
  });
  return content;
}

InputDigest digest_input(const std::filesystem::path& path) {
  Sha256 hash;
  read_blocks(path, [&](std::string_view block) { hash.add(block); });
  return {path, hash.finish()};
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

}  // namespace linksmith::inline files
