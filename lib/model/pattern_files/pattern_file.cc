#include "model/pattern_files/pattern_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <deque>
#include <future>

#include "core/error.h"
#include "core/files/file_type.h"
#include "core/files/output_file.h"
#include "core/quantities.h"
#include "core/stop_signal.h"

namespace linksmith::inline pattern_files {
namespace {

static_assert(std::endian::native == std::endian::little, "the file's numbers are copied as they stand");

// The CR and LF bytes reveal corruption by a text-mode transfer.
constexpr std::array<char, 8> magic{'L', 'S', 'P', 'A', 'T', '\r', '\n', '\n'};
constexpr std::size_t largest_file = 3 * gibibyte;

struct FileHeader {
  std::array<char, 8> magic;
  std::uint16_t version;
  std::uint8_t effect;
  std::uint8_t driven;
  std::uint8_t end;
  std::array<std::uint8_t, 3> reserved;
  std::uint64_t length;
  std::uint64_t words;
};
static_assert(sizeof(FileHeader) == 32);

using Checksum = std::uint32_t;

Checksum checksum_of(std::string_view bytes) {
  return static_cast<Checksum>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

template <class Value>
Value value_at(std::string_view bytes, std::size_t offset) {
  Value value{};
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

FileHeader checked_header(std::string_view bytes) {
  const std::string_view expected(magic.data(), magic.size());
  if (bytes.empty()) throw InputError("the file is empty, not a pattern");
  if (!bytes.starts_with(expected.substr(0, bytes.size()))) {
    if (bytes.starts_with("LSPAT")) throw InputError("the pattern is damaged: its line ends were converted");
    throw InputError("not a linksmith pattern; make one with 'linksmith pattern create'");
  }
  constexpr std::size_t framing = sizeof(FileHeader) + sizeof(Checksum);
  if (bytes.size() < framing) throw InputError("the pattern is truncated within its header");
  const auto header = value_at<FileHeader>(bytes, 0);
  if (header.version > pattern_format_version) {
    throw InputError(
        fmt::format("the pattern has format version {}, which needs a newer linksmith (this reads {})",
                    header.version, pattern_format_version));
  }
  if (const std::size_t present = (bytes.size() - framing) / 2; header.words > present) {
    throw InputError(
        fmt::format("the pattern is truncated: it has {} of its {} words", present, header.words));
  }
  const std::size_t body = sizeof(FileHeader) + header.words * 2;
  if (bytes.size() != body + sizeof(Checksum))
    throw InputError("the pattern is damaged: bytes follow its end");
  if (value_at<Checksum>(bytes, body) != checksum_of(bytes.substr(0, body))) {
    throw InputError("the pattern is damaged: its checksum does not match");
  }
  if (header.effect >= effect_names.size() || header.driven >= driven_names.size() ||
      header.end >= pattern_end_names.size() || header.reserved != decltype(header.reserved){}) {
    throw InputError("the pattern is of a kind that needs a newer linksmith");
  }
  return header;
}

}  // namespace

std::string encode_pattern(const Pattern& pattern) {
  const PatternHeader& kind = pattern.header();
  const FileHeader header{magic,
                          pattern_format_version,
                          static_cast<std::uint8_t>(kind.effect),
                          static_cast<std::uint8_t>(kind.driven),
                          static_cast<std::uint8_t>(kind.end),
                          {},
                          kind.length,
                          pattern.words().size()};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(reinterpret_cast<const char*>(pattern.words().data()), header.words * 2);
  const Checksum checksum = checksum_of(bytes);
  return bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

Pattern decode_pattern(std::string_view bytes) {
  const FileHeader header = checked_header(bytes);
  std::vector<std::uint16_t> words(header.words);
  bytes.copy(reinterpret_cast<char*>(words.data()), words.size() * 2, sizeof header);
  return {{Effect{header.effect}, Driven{header.driven}, PatternEnd{header.end}, header.length},
          std::move(words)};
}

PatternFile load_pattern(const std::filesystem::path& path) {
  const std::string bytes = read_input(path, largest_file);
  // Hashing a large file takes as long as decoding it, so the two run in parallel.
  std::future<std::string> hash = std::async(
      bytes.size() > mebibyte ? std::launch::async : std::launch::deferred, [&] { return sha256(bytes); });
  auto pattern = with_file_type_hint(path, Expected::pattern, [&] {
    return at_place({path.string()}, [&] { return std::make_shared<const Pattern>(decode_pattern(bytes)); });
  });
  return {{path, hash.get()}, std::move(pattern)};
}

void save_patterns(std::span<const Pattern> patterns, std::span<const std::filesystem::path> paths,
                   std::span<const std::filesystem::path> inputs) {
  catch_stop_signals();
  std::deque<OutputFile> files;
  for (std::size_t i = 0; i < patterns.size(); ++i)
    files.emplace_back(paths[i], inputs).write(encode_pattern(patterns[i]));
  throw_if_stopped();
  for (OutputFile& file : files) file.commit();
}

}  // namespace linksmith::inline pattern_files
