// Encrypts and authenticates a tunnel's datagrams with ChaCha20-Poly1305. A datagram is a sequence number
// (the nonce), the ciphertext and the tag. Each direction has its own key.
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

  // Returns a random key in hex. Use it for only one tunnel, and send it over a secure channel.
  static std::string fresh_key();

  // Throws an InputError for a malformed key. `is_server` must be true at exactly one end.
  TunnelCipher(const std::string& key, bool is_server);

  // Encrypts into `room`, which needs `overhead` bytes more than the packet. Returns the datagram.
  std::span<const std::uint8_t> seal(std::span<const std::uint8_t> packet,
                                     std::span<std::uint8_t> room) noexcept;
  // Decrypts into `room`. Returns nullopt for a datagram that is forged, damaged, reflected or replayed.
  std::optional<std::span<const std::uint8_t>> open(std::span<const std::uint8_t> datagram,
                                                    std::span<std::uint8_t> room) noexcept;

 private:
  using Key = std::array<std::uint8_t, 32>;

  Key sending_{};
  Key receiving_{};
  std::uint64_t sent_ = 0;
  // The replay window: slot i has the highest sequence number seen that is i modulo the size. So the path may
  // reorder by up to that many datagrams.
  std::vector<std::uint64_t> received_ = std::vector<std::uint64_t>(65'536);
};

}  // namespace linksmith::inline agent
