// Finds the first of many filters that a frame matches, by tuple-space search. Terms that read the same bits
// share a hash table, so the cost grows with the kinds of filter and not with their number. A filter's BPF
// program runs only when its FilterTerm is not sufficient to prove a match.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "link/packet/filter.h"

namespace linksmith::pipeline {

struct FilterTerm;

class FilterTable {
 public:
  static constexpr unsigned none = 0x10000;

  // A frame as the filters see it, and the first filter that it is known to match so far.
  struct Candidate {
    struct Shown {
      const std::uint8_t* data;
      std::uint32_t size;
      std::uint32_t type;
    };
    std::array<Shown, 2> shown;  // for BPF programs, and for maps
    std::uint32_t length;
    unsigned best;
    std::uint16_t ip_length;
    std::uint16_t table;  // these three are the caller's
    std::uint16_t first_child;
    std::uint16_t index;

    [[gnu::always_inline]] void show(FrameView::Shown frame, std::size_t ip_header) noexcept {
      const Bytes bytes = frame.bytes;
      const auto size = static_cast<std::uint32_t>(bytes.size());
      shown[0] = {bytes.data(), size,
                  size < ip_header ? std::uint32_t{no_type} : load16(bytes, ip_header - 2)};
      length = frame.length;
      ip_length = static_cast<std::uint16_t>(size <= ip_header ? 0 : 4 * (bytes[ip_header] & 0xfU));
    }
    void show_fields(Bytes fields) noexcept {
      shown[1] = {fields.data(), static_cast<std::uint32_t>(fields.size()),
                  load16(fields, ether_type_offset)};
    }
  };

  // The filters must be expressions, and are numbered from 1. nullopt matches every frame.
  explicit FilterTable(std::vector<std::optional<Filter>> filters);

  // Returns the number of the first matching filter, or `none`.
  unsigned find(FrameView& frame) const noexcept;
  // Sets `best` in the same way, for frames that every BPF program sees as they are. `type_bits` has the
  // bitwise OR of the types in each `shown`.
  void find(std::array<std::uint32_t, 2> type_bits, std::span<Candidate> frames) const noexcept;

 private:
  static constexpr std::size_t no_type = 0x10000;
  static constexpr std::size_t any_type = 0x10001;
  static constexpr std::size_t key_words = 4;

  using Key = std::array<std::uint64_t, key_words / 2>;

  // Four bytes of a frame, in the machine's byte order.
  struct Word {
    std::uint16_t offset = 0;
    std::uint16_t ip_length_mask = 0;  // all ones if the IPv4 header's length is added to the offset
    std::uint32_t mask = 0;

    bool operator==(const Word&) const = default;
  };

  struct alignas(32) Entry {
    Key key;
    std::uint32_t next;  // the next entry in the bucket, in filter order; 0 is none
    std::uint32_t filter;
    std::uint32_t reach;  // as in FilterTerm, or `unsure` if the term is not sufficient
    std::uint32_t reach_after_ip_header;

    bool is_sure_of(std::uint32_t size, std::uint32_t ip_length) const noexcept {
      return size >= reach && size >= reach_after_ip_header + ip_length;
    }
  };

  struct Tuple {
    std::array<Word, key_words> words{};
    std::uint16_t reach = 0;
    std::uint16_t reach_after_ip_header = 0;
    unsigned first = 0;  // the lowest filter number in the tuple
    unsigned shift = 0;
    std::vector<std::uint32_t> buckets{};
    std::vector<Entry> entries{1};
  };

  // The tuples for one EtherType, sorted by Tuple::first.
  struct Space {
    std::size_t type;
    std::vector<Tuple> tuples{};
  };

  // The filters that need the same FrameView presentation of a frame.
  struct View {
    NamedHeaders named;
    std::size_t ip_header;
    unsigned first;
    std::vector<Space> spaces{};
  };

  static std::size_t bucket_of(const Key& key, unsigned shift) noexcept {
    return (key[0] * 0x9e3779b97f4a7c15 + key[1] * 0xbf58476d1ce4e5b9) >> shift;
  }

  // `type_bits` is the bitwise OR of the frames' EtherTypes.
  void search(const View& view, std::uint32_t type_bits, std::span<Candidate> frames) const noexcept;
  template <bool IsWide>
  void search(const Tuple& tuple, std::size_t type, std::size_t form,
              std::span<Candidate> frames) const noexcept;

  void search_bucket(const Entry* entries, std::uint32_t number, Key key, std::size_t form,
                     Candidate& frame) const noexcept;

  static constexpr std::uint32_t unsure = ~std::uint32_t{0};

  static void add(View& view, FilterTerm term, std::uint16_t filter);
  static void index(Tuple& tuple);

  std::vector<View> views_;  // sorted by View::first
  unsigned catch_all_ = none;
  std::vector<std::optional<Filter>> filters_;
};

}  // namespace linksmith::pipeline
