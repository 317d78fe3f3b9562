// A Record is a frame inside a direction: a header, then the frame's bytes or a pointer to its buffer, and
// then a PacketMeta if an effect needs one. It is written once. Queues and delay lines are lists of records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/prefetch.h"
#include "core/quantities.h"
#include "link/pattern/effect.h"

namespace linksmith::pipeline {

// Decisions that are made as a packet arrives and needed later. Patterns are given by id; 0 means none.
struct PacketMeta {
  std::uint64_t position = 0;  // in the direction; 0 for a frame that takes none
  // After the packet has its deadline, the HoldStage reuses the next three members for its timeout.
  std::uint64_t delay = own_value;
  std::uint64_t rate = own_value;
  Duration jitter{};  // added to Record::jitter()
  union {
    Time not_before{};     // before the deadline is set: the earliest departure after a rule change
    Duration extra_delay;  // afterwards: the delay to pass on in LegCarry
  };
  std::uint16_t delay_pattern = 0;
  std::uint16_t rate_pattern = 0;
  std::uint16_t reorder_pattern = 0;
  std::uint16_t followers = 0;      // how many packets must still overtake this one
  std::uint32_t rule_position = 0;  // the low 32 bits of the position in the rule
  bool early : 1 = false;           // reordered by skipping the delay
  bool copy : 1 = false;
  bool probe : 1 = false;  // an internal probe
  // The remaining members are for a LAN's legs; see LegCarry.
  bool borrows : 1 = false;  // jitter that makes the delay negative shortens the down leg's delay
  bool loss_spent : 1 = false;
  bool replaces_delay : 1 = false;  // as in LegCarry; before the deadline is set, it describes `delay`
  bool passes : 1 = false;          // the up leg changed the delay, so it may pass other senders' frames
  std::uint8_t sender = 0;          // on a down leg, a hash of the sender; 0 is unknown
};

// The body of a frame that stays in its buffer.
struct HeldFrame {
  void* frame;
  std::uint64_t length;
};

// The fields of Record::tag.
namespace tag {
inline constexpr std::uint32_t size_mask = 0x3fff;  // the frame's length, or `held` or `unstorable`
inline constexpr std::uint32_t held = size_mask;
inline constexpr std::uint32_t unstorable = held - 1;
inline constexpr unsigned priority_shift = 14;  // the PCP and DEI bits of a VLAN tag that a trunk stripped
inline constexpr std::uint32_t has_meta = 1U << 18U;
inline constexpr std::uint32_t ecn = 1U << 19U;  // the frame may be marked, if it is ECN-capable
inline constexpr unsigned rule_shift = 20;
inline constexpr std::uint32_t rule_mask = ~std::uint32_t{0} << rule_shift;
inline constexpr std::size_t rule_ids = std::size_t{1} << (32 - rule_shift);
constexpr std::uint8_t pcp_of(std::uint32_t tag) noexcept { return tag >> (priority_shift + 1) & 7U; }
}  // namespace tag

// The fields of Record::timing.
namespace timing {
inline constexpr std::int32_t drifts = 1;  // JitterDrift sets the final jitter after the rate stage
inline constexpr std::int32_t exempt = 2;
// Both flags together mark a frame of a background load. It has no body, and its length in place of a jitter.
inline constexpr std::int32_t background = drifts | exempt;
inline constexpr unsigned jitter_shift = 2;
inline constexpr Duration longest_jitter{(1 << 29) - 1};
}  // namespace timing

struct Record {
  static constexpr std::size_t word = 8;
  static constexpr unsigned link_shift = 31;
  static constexpr unsigned bundle_shift = 25;
  static constexpr std::uint64_t charge_mask = (std::uint64_t{1} << bundle_shift) - 1;
  static constexpr std::uint64_t link_mask = ~std::uint64_t{0} << link_shift;

  Time time;  // the arrival while it is queued, then the deadline
  // Three bit fields, from the top: the offset in words to the next record of the list; the number of records
  // that follow in the bundle; and the bytes charged while queued, which later become the rank that breaks
  // ties between deadlines.
  //
  // A bundle is a group of frames from one burst whose records are adjacent in a chunk and in their list.
  // They have the same length and tag, except that their rules may differ if those have the same timing. A
  // stage computes what they share only once.
  std::uint64_t link_and_charge;
  std::uint32_t tag;
  std::int32_t timing;

  // The size of a record with a body of `body` bytes, without a PacketMeta.
  static constexpr std::size_t size_with(std::size_t body) noexcept {
    return sizeof(Record) + (body + word - 1) / word * word;
  }
  static constexpr std::size_t body_size(std::uint32_t its_tag) noexcept {
    return (its_tag & tag::size_mask) == tag::held ? sizeof(HeldFrame) : its_tag & tag::size_mask;
  }

  // The `link_and_charge` of a record whose successor in the list comes directly after it in memory.
  static constexpr std::uint64_t linked(std::size_t size, std::size_t bundled,
                                        std::uint32_t charge) noexcept {
    return size * ((std::uint64_t{1} << link_shift) / word) + (bundled << bundle_shift) + charge;
  }
  static constexpr std::uint64_t one_bundled = std::uint64_t{1} << bundle_shift;

  std::size_t bundled() const noexcept { return (link_and_charge & ~link_mask) >> bundle_shift; }
  // The offset to the next record of the bundle, in bytes.
  std::size_t stride() const noexcept { return (link_and_charge >> link_shift) * word; }
  bool is_held() const noexcept { return (tag & tag::size_mask) == tag::held; }
  bool has_meta() const noexcept { return (tag & tag::has_meta) != 0; }
  std::uint32_t priority() const noexcept { return tag >> tag::priority_shift & 0xfU; }
  std::uint16_t rule() const noexcept { return static_cast<std::uint16_t>(tag >> tag::rule_shift); }
  Duration jitter() const noexcept { return Duration(timing >> timing::jitter_shift); }
  std::uint32_t charged() const noexcept { return static_cast<std::uint32_t>(link_and_charge & charge_mask); }
  std::uint32_t rank() const noexcept { return charged(); }
  // This also makes the record the last of its bundle.
  void set_charge(std::uint32_t charge) noexcept { link_and_charge = (link_and_charge & link_mask) | charge; }

  std::uint8_t* body() noexcept { return reinterpret_cast<std::uint8_t*>(this + 1); }
  HeldFrame& held() noexcept { return *reinterpret_cast<HeldFrame*>(this + 1); }
  std::uint32_t length() noexcept {
    return is_held() ? static_cast<std::uint32_t>(held().length) : tag & tag::size_mask;
  }
  PacketMeta& meta() noexcept { return *reinterpret_cast<PacketMeta*>(at(size_with(body_size(tag)))); }
  bool is_probe() noexcept { return has_meta() && meta().probe; }

  bool is_background() const noexcept { return (timing & timing::background) == timing::background; }
  // As length(), for a record that may be of a background load.
  std::uint32_t wire_length() noexcept {
    return is_background() ? static_cast<std::uint32_t>(jitter().count()) : length();
  }

  Record* at(std::size_t bytes) noexcept {
    return reinterpret_cast<Record*>(reinterpret_cast<std::byte*>(this) + bytes);
  }
  Record* next() noexcept {
    return reinterpret_cast<Record*>(reinterpret_cast<std::uint64_t*>(this) +
                                     (static_cast<std::int64_t>(link_and_charge) >> link_shift));
  }
  void link_to(const Record& record) noexcept {
    const std::uintptr_t bytes =
        reinterpret_cast<std::uintptr_t>(&record) - reinterpret_cast<std::uintptr_t>(this);
    link_and_charge = bytes * ((std::uint64_t{1} << link_shift) / word) | charged();
  }

  bool leaves_before(const Record& other) const noexcept {
    return time != other.time ? time < other.time : rank() < other.rank();
  }
};
static_assert(sizeof(Record) == 3 * Record::word && sizeof(PacketMeta) == 7 * Record::word);

// With many queues or links, most batches hold one frame. `use` is therefore also compiled for a constant
// count of 1, which removes its loops.
template <class Use>
[[gnu::always_inline]] inline auto with_count(std::size_t count, Use use) noexcept {
  return count == 1 ? use(std::integral_constant<std::size_t, 1>()) : use(count);
}

// Some or all of a bundle.
struct RecordRun {
  Record* first;
  std::size_t count = 1;
  std::size_t stride = 0;
  std::ptrdiff_t ahead = 0;  // the offset from each record to the memory that is worth prefetching

  Record& operator[](std::size_t index) const noexcept { return *first->at(index * stride); }
  Record& last() const noexcept { return *first->at((count - 1) * stride); }
  void skip(std::size_t records) noexcept {
    first = first->at(records * stride);
    count -= records;
  }
  // Makes these records a bundle of their own, with this rank.
  void mark(std::uint32_t rank) const noexcept {
    Record* record = first;
    for (std::uint64_t word = Record::linked(stride, count - 1, rank), left = count - 1; left != 0;
         --left, word -= Record::one_bundled) {
      prefetch(reinterpret_cast<std::byte*>(record) + ahead, 2 * cache_line);
      std::exchange(record, record->at(stride))->link_and_charge = word;
    }
    record->set_charge(rank);
  }
};

// Non-adjacent records whose tags differ only in their rules. A record with a PacketMeta is always alone.
struct ScatteredRun {
  Record* const* records;
  std::size_t count;

  Record& operator[](std::size_t index) const noexcept { return *records[index]; }
};

// An intrusive FIFO list of records.
class RecordList {
 public:
  RecordList() = default;
  // The records from `first` to `last` must already be linked.
  RecordList(Record* first, Record* last) noexcept : first_(first), last_(last) {}

  bool empty() const noexcept { return first_ == nullptr; }
  Record& front() const noexcept { return *first_; }
  Record& back() const noexcept { return *last_; }

  void push_back(Record& record) noexcept {
    empty() ? void(first_ = &record) : last_->link_to(record);
    last_ = &record;
  }
  // This overload and take_bundle() are for a list of whole bundles.
  void push_back(const RecordRun& bundle) noexcept {
    push_back(*bundle.first);
    last_ = &bundle.last();
  }
  RecordRun take_bundle() noexcept {
    const RecordRun bundle{first_, first_->bundled() + 1, first_->stride()};
    first_ = &bundle.last();
    pop_front();
    return bundle;
  }
  void pop_front() noexcept { first_ = first_ == last_ ? nullptr : first_->next(); }
  Record& take_front() noexcept {
    Record& record = *first_;
    pop_front();
    return record;
  }

  // A stable sorted insertion. It takes linear time unless the record belongs at the end.
  template <class Precedes>
  void insert(Record& record, Precedes precedes) noexcept {
    if (empty() || !precedes(record, *last_)) return push_back(record);
    Record* before = nullptr;
    Record* after = first_;
    while (!precedes(record, *after)) before = std::exchange(after, after->next());
    record.link_to(*after);
    before == nullptr ? void(first_ = &record) : before->link_to(record);
  }

 private:
  Record* first_ = nullptr;
  Record* last_ = nullptr;
};

}  // namespace linksmith::pipeline
