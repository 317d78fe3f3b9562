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
#include "link/pipeline/burst.h"

namespace linksmith::pipeline {

struct FilterTerm;

class Classifier {
 public:
  // The filters must be libpcap expressions, and are numbered from 1. nullopt matches every frame.
  explicit Classifier(std::vector<std::optional<Filter>> filters);

  // Returns the number of the first matching filter, or 0 if none matches.
  std::uint16_t find(FrameView& frame) const noexcept;
  // The same for each frame of a burst.
  void find(const Burst& burst, std::span<std::uint16_t> found) const noexcept;

 private:
  static constexpr unsigned none = 0x10000;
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

  struct Candidate;

  struct alignas(32) Entry {
    Key key;
    std::uint32_t next;  // the next entry in the bucket, in filter order; 0 is none
    std::uint32_t filter;
    std::uint32_t reach;  // as in FilterTerm, or `unsure` if the term is not sufficient
    std::uint32_t reach_after_ip_header;

    bool is_sure_of(const Candidate& frame) const noexcept {
      return frame.size >= reach && frame.size >= reach_after_ip_header + frame.ip_length;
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

  // A frame as one View presents it, and the first filter that it is known to match so far.
  struct Candidate {
    const std::uint8_t* data;
    std::uint32_t size;
    std::uint32_t length;
    std::uint32_t type;
    std::uint32_t ip_length;
    unsigned best;

    void show(FrameView::Shown shown, std::size_t ip_header) noexcept;
  };

  // `type_bits` is the bitwise OR of the frames' EtherTypes.
  void search(const View& view, std::uint32_t type_bits, std::span<Candidate> frames) const noexcept;
  template <bool IsWide>
  void search(const Tuple& tuple, std::size_t type, std::span<Candidate> frames) const noexcept;

  void search_bucket(const Entry* entries, std::uint32_t number, Key key, Candidate& frame) const noexcept;

  static constexpr std::uint32_t unsure = ~std::uint32_t{0};

  static void add(View& view, FilterTerm term, std::uint16_t filter);
  static void index(Tuple& tuple);

  std::vector<View> views_;  // sorted by View::first
  unsigned catch_all_ = none;
  std::vector<std::optional<Filter>> filters_;
};

}  // namespace linksmith::pipeline
