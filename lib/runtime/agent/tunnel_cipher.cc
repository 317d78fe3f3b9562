#include "runtime/agent/tunnel_cipher.h"

#include <endian.h>
#include <sodium.h>

#include <cstring>

#include "core/error.h"

namespace linksmith::inline agent {
namespace {

constexpr std::size_t number_size = crypto_aead_chacha20poly1305_NPUBBYTES;
static_assert(TunnelCipher::overhead == number_size + crypto_aead_chacha20poly1305_ABYTES);

void start_sodium() {
  if (sodium_init() < 0) throw RunError("libsodium cannot start");
}

}  // namespace

std::string TunnelCipher::fresh_key() {
  start_sodium();
  Key key{};
  crypto_kdf_keygen(key.data());
  std::array<char, 2 * sizeof key + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), key.data(), key.size());
}

TunnelCipher::TunnelCipher(const std::string& key, bool is_server) {
  start_sodium();
  Key shared{};
  if (key.size() != 2 * shared.size() ||
      sodium_hex2bin(shared.data(), shared.size(), key.data(), key.size(), nullptr, nullptr, nullptr) != 0)
    throw InputError("a tunnel's key is 64 hexadecimal digits");
  crypto_kdf_derive_from_key(sending_.data(), sending_.size(), is_server ? 1 : 0, "lstunnel", shared.data());
  crypto_kdf_derive_from_key(receiving_.data(), receiving_.size(), is_server ? 0 : 1, "lstunnel",
                             shared.data());
}

std::span<const std::uint8_t> TunnelCipher::seal(std::span<const std::uint8_t> packet,
                                                 std::span<std::uint8_t> room) noexcept {
  const std::uint64_t number = htole64(++sent_);
  std::memcpy(room.data(), &number, number_size);
  crypto_aead_chacha20poly1305_encrypt(&room[number_size], nullptr, packet.data(), packet.size(), nullptr, 0,
                                       nullptr, room.data(), sending_.data());
  return room.first(packet.size() + overhead);
}

std::optional<std::span<const std::uint8_t>> TunnelCipher::open(std::span<const std::uint8_t> datagram,
                                                                std::span<std::uint8_t> room) noexcept {
  if (datagram.size() < overhead || datagram.size() - overhead > room.size()) return std::nullopt;
  std::uint64_t number = 0;
  std::memcpy(&number, datagram.data(), number_size);
  number = le64toh(number);
  std::uint64_t& highest = received_[number % received_.size()];
  if (number <= highest ||
      crypto_aead_chacha20poly1305_decrypt(room.data(), nullptr, nullptr, &datagram[number_size],
                                           datagram.size() - number_size, nullptr, 0, datagram.data(),
                                           receiving_.data()) != 0)
    return std::nullopt;
  highest = number;
  return room.first(datagram.size() - overhead);
}

}  // namespace linksmith::inline agent
