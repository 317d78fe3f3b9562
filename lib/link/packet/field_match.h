// A `match` that is a map of header fields, such as {subnet: 10.1.0.0/16, dscp: ef}.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "link/packet/filter_text.h"

namespace linksmith::inline packet {

class FieldMatch {
 public:
  // Holds if a number in the HeaderFields lies in this range.
  struct Range {
    std::size_t offset = 0;
    std::size_t size = 0;
    Uint128 least = 0;
    Uint128 most = 0;
  };
  // Both must hold. `guard` says that the value is of the right kind, such as IPv4; its size may be 0.
  struct Alternative {
    Range value;
    Range guard{};
  };
  // One of the alternatives must hold.
  using Condition = std::vector<Alternative>;

  // The keys of a map, or of the one under `inner`, other than `inner` itself.
  static std::span<const std::string_view> key_names(bool is_inner);
  // Each value may be a range. Throws an InputError without a source location.
  void add(std::string_view key, const std::vector<std::string>& values, bool is_inner);
  // Requires a tunnel with a packet in it. Call it once, before the inner keys are added.
  void enter_tunnel();

  bool has_names() const noexcept { return has_names_; }
  // Puts addresses in place of the names of nodes and links.
  FieldMatch bound(const NameLookup& look_up) const;
  // In YAML's flow style.
  std::string text() const;
  bool looks_into_tunnels() const noexcept { return looks_into_tunnels_; }
  // All of them must hold.
  const std::vector<Condition>& conditions() const noexcept { return conditions_; }
  bool accepts(Bytes fields) const noexcept;

 private:
  struct Key {
    std::string name;
    std::vector<std::string> values;
    bool is_inner;
  };
  void compile(const Key& key, const NameLookup& look_up);

  std::vector<Key> keys_;
  std::vector<Condition> conditions_;
  bool has_inner_ = false;
  bool has_names_ = false;
  bool looks_into_tunnels_ = false;
};

}  // namespace linksmith::inline packet
