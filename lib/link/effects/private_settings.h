// Stores settings whose types are private to an effect's source file, keyed by type. Copying allocates
// nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <exception>
#include <type_traits>
#include <utility>

namespace linksmith::effects {

class PrivateSettings {
 public:
  template <class Settings>
  Settings get() const noexcept {
    Settings settings{};
    if (bytes_[place<Settings>] != 0) std::memcpy(&settings, &bytes_[place<Settings> + 1], sizeof settings);
    return settings;
  }

  template <class Settings>
    requires std::is_trivially_copyable_v<Settings>
  void set(const Settings& settings) noexcept {
    bytes_[place<Settings>] = 1;
    std::memcpy(&bytes_[place<Settings> + 1], &settings, sizeof settings);
  }

 private:
  static constexpr std::size_t room = 128;

  static std::size_t allot(std::size_t size) noexcept {
    static std::size_t used = 0;
    if (used + size > room) std::terminate();  // fails at start-up of any test; increase `room`
    return std::exchange(used, used + size);
  }
  // The offset of a byte that says whether the settings are set. The settings follow that byte.
  template <class Settings>
  static inline const std::size_t place = allot(1 + sizeof(Settings));

  std::array<unsigned char, room> bytes_{};
};

}  // namespace linksmith::effects
