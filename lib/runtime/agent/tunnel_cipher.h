// Encrypts and authenticates a tunnel's datagrams, with ChaCha20-Poly1305. A datagram is its number, which is
// the nonce, then the ciphertext and the tag. Each direction has a key of its own.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace linksmith::inline agent {

class TunnelCipher {
 public:
  static constexpr std::size_t overhead = 24;

  // As text. It is for one tunnel, and must reach the other end by a safe way.
  static std::string fresh_key();

  // Throws an InputError for text that is no key. One end of the two `was_called`.
  TunnelCipher(const std::string& key, bool was_called);

  // `room` takes `overhead` more than the packet. Returns the datagram in it.
  std::span<const std::uint8_t> seal(std::span<const std::uint8_t> packet,
                                     std::span<std::uint8_t> room) noexcept;
  // The packet, in `room`. Nothing for a datagram that is forged, damaged, reflected or replayed.
  std::optional<std::span<const std::uint8_t>> open(std::span<const std::uint8_t> datagram,
                                                    std::span<std::uint8_t> room) noexcept;

 private:
  using Key = std::array<std::uint8_t, 32>;

  Key sending_{};
  Key receiving_{};
  std::uint64_t sent_ = 0;
  // The highest number that has come, for each remainder. So a path may reorder by this many datagrams.
  std::vector<std::uint64_t> received_ = std::vector<std::uint64_t>(65'536);
};

}  // namespace linksmith::inline agent
