#include "link/pipeline/filter_terms.h"

#include <pcap/bpf.h>

#include <array>
#include <bit>
#include <optional>
#include <set>

namespace linksmith::pipeline {
namespace {

using KnownBytes = std::map<ByteAddress, KnownBits>;

// Some bits of a big-endian number in the frame.
struct Field {
  ByteAddress start{};
  std::uint32_t size = 0;
  std::uint32_t mask = 0;

  auto operator<=>(const Field&) const = default;
};

// The symbolic value of a BPF register.
struct Operand {
  enum class Kind : std::uint8_t { unknown, constant, field, ip_header_length };

  Kind kind = Kind::unknown;
  std::uint32_t constant = 0;
  Field field{};
};

struct Interval {
  std::uint32_t least = 0;
  std::uint32_t most = 0;

  auto operator<=>(const Interval&) const = default;
};

using Intervals = std::map<Field, Interval>;

// One execution path through the BPF program, with what its branches imply about the frame.
struct Path {
  const bpf_insn* next;
  KnownBytes known{};
  Intervals intervals{};
  Field last_compared{};  // the last field in a > or >= comparison
  Operand a{}, x{};
  std::array<Operand, BPF_MEMWORDS> memory{};
};

// Adds the bits of `field` under `mask` to `known`. Returns false if they contradict it.
bool learn(KnownBytes& known, const Field& field, std::uint32_t mask, std::uint32_t value) {
  for (std::uint32_t i = field.size; i-- > 0; mask >>= 8U, value >>= 8U) {
    if ((mask & 0xffU) == 0) continue;
    KnownBits& bits = known[{field.start.after_ip_header, field.start.offset + i}];
    if (((bits.value ^ value) & bits.mask & mask) != 0) return false;
    bits = {static_cast<std::uint8_t>(bits.mask | mask),
            static_cast<std::uint8_t>(bits.value | (value & mask))};
  }
  return true;
}

// The field's value with all unknown bits at 0, and with all at 1.
Interval bounds_of(const KnownBytes& known, const Field& field) {
  Interval bounds;
  for (std::uint32_t i = 0; i < field.size; ++i) {
    const auto found = known.find({field.start.after_ip_header, field.start.offset + i});
    const KnownBits bits = found == known.end() ? KnownBits{} : found->second;
    bounds = {bounds.least << 8U | bits.value, bounds.most << 8U | bits.value | (bits.mask ^ 0xffU)};
  }
  return {bounds.least & field.mask, bounds.most & field.mask};
}

// Executes a BPF program symbolically, along every path that a frame with the known bits can take.
class Explorer {
 public:
  Explorer(const Filter& filter, KnownBytes known, Intervals intervals = {})
      : ip_header_(ip_header_offset(filter.named())) {
    open_.push_back({filter.program(), std::move(known), std::move(intervals)});
    for (std::size_t steps = 0; !open_.empty() && !gave_up; gave_up = ++steps > most_steps) step();
    may_reject = may_reject || gave_up;
  }

  std::vector<Path> accepted;
  bool gave_up = false;
  bool may_reject = false;  // the program may reject even a frame that is long enough
  std::uint32_t reach = 0;
  std::uint32_t reach_after_ip_header = 0;

 private:
  static constexpr std::size_t most_steps = 20'000;

  void step() {
    Path& path = open_.back();
    const bpf_insn& instruction = *path.next++;
    const unsigned code = instruction.code;
    const Operand constant{Operand::Kind::constant, instruction.k};
    const Operand argument = BPF_SRC(code) == BPF_X ? path.x : constant;
    switch (BPF_CLASS(code)) {
      case BPF_LD:
        path.a = load(path, instruction);
        break;
      case BPF_LDX:
        path.x = load(path, instruction);
        break;
      case BPF_ST:
        path.memory.at(instruction.k) = path.a;
        break;
      case BPF_STX:
        path.memory.at(instruction.k) = path.x;
        break;
      case BPF_MISC:
        BPF_MISCOP(code) == BPF_TAX ? path.x = path.a : path.a = path.x;
        break;
      case BPF_ALU:
        compute(path.a, BPF_OP(code), argument);
        break;
      case BPF_JMP:
        jump(instruction, argument);
        break;
      default:
        may_reject = may_reject || BPF_RVAL(code) != BPF_K || instruction.k == 0;
        if (BPF_RVAL(code) != BPF_K || instruction.k != 0) accepted.push_back(std::move(path));
        open_.pop_back();
    }
  }

  Operand load(const Path& path, const bpf_insn& instruction) {
    using enum Operand::Kind;
    constexpr std::uint32_t farthest = 2000;
    const unsigned mode = BPF_MODE(instruction.code);
    if (mode == BPF_IMM) return {constant, instruction.k};
    if (mode == BPF_MEM) return path.memory.at(instruction.k);
    if (mode == BPF_LEN) return {};
    const Operand index = mode == BPF_IND ? path.x : Operand{constant};
    // A load beyond the frame's end rejects it.
    if ((index.kind != constant && index.kind != ip_header_length) || instruction.k > farthest ||
        index.constant > farthest) {
      may_reject = true;
      return {};
    }
    const std::uint32_t size = BPF_SIZE(instruction.code) == BPF_W   ? 4
                               : BPF_SIZE(instruction.code) == BPF_H ? 2
                                                                     : 1;
    const ByteAddress start{index.kind == ip_header_length, instruction.k + index.constant};
    std::uint32_t& furthest = start.after_ip_header ? reach_after_ip_header : reach;
    furthest = std::max(furthest, start.offset + size);
    if (mode == BPF_MSH) return {instruction.k == ip_header_ ? ip_header_length : unknown};
    return {field, 0, {start, size, ~std::uint32_t{0} >> (32 - 8 * size)}};
  }

  void compute(Operand& a, unsigned operation, const Operand& argument) {
    using enum Operand::Kind;
    const bool is_constant = argument.kind == constant;
    may_reject = may_reject ||
                 ((operation == BPF_DIV || operation == BPF_MOD) && !(is_constant && argument.constant != 0));
    if (operation == BPF_AND && is_constant && a.kind == field) {
      a.field.mask &= argument.constant;
    } else {
      a = {};
    }
  }

  void jump(const bpf_insn& instruction, const Operand& argument) {
    const unsigned test = BPF_OP(instruction.code);
    if (test == BPF_JA) {
      open_.back().next += static_cast<std::int32_t>(instruction.k);  // protochain jumps back
      return;
    }
    std::array<Path, 2> ways{open_.back(), std::move(open_.back())};
    open_.pop_back();
    for (const bool holds : {false, true}) {
      Path& way = ways[holds ? 1 : 0];
      way.next += holds ? instruction.jt : instruction.jf;
      const bool is_understood =
          way.a.kind == Operand::Kind::field && argument.kind == Operand::Kind::constant;
      if (!is_understood || narrow(way, test, argument.constant, holds)) open_.push_back(std::move(way));
    }
  }

  // Adds the outcome `holds` of a test to the path. Returns false if that outcome is impossible.
  static bool narrow(Path& path, unsigned test, std::uint32_t k, bool holds) {
    const Field& field = path.a.field;
    const Interval bounds = bounds_of(path.known, field);
    if (test == BPF_JSET) return holds ? (bounds.most & k) != 0 : learn(path.known, field, field.mask & k, 0);
    if (test == BPF_JEQ)
      return holds ? (k & ~field.mask) == 0 && learn(path.known, field, field.mask, k)
                   : bounds.least != k || bounds.most != k;
    path.last_compared = field;
    const std::uint64_t threshold = std::uint64_t{k} + (test == BPF_JGT ? 1 : 0);
    Interval& interval = path.intervals.try_emplace(field, Interval{0, field.mask}).first->second;
    if (holds ? std::min(bounds.most, interval.most) < threshold
              : std::max(bounds.least, interval.least) >= threshold)
      return false;
    if (holds) interval.least = std::max(interval.least, static_cast<std::uint32_t>(threshold));
    if (!holds)
      interval.most = static_cast<std::uint32_t>(std::min<std::uint64_t>(interval.most, threshold - 1));
    return true;
  }

  std::uint32_t ip_header_;
  std::vector<Path> open_;
};

// Expands the intervals into prefixes, and returns `bits` combined with each. An interval that would give too
// many terms is removed from `intervals`.
std::vector<KnownBytes> with_prefixes(const KnownBytes& bits, Intervals& intervals) {
  constexpr std::size_t most_terms = 64;
  std::vector<KnownBytes> all{bits};
  for (const auto& [field, interval] : std::exchange(intervals, {})) {
    std::vector<KnownBytes> split;
    for (std::uint64_t start = interval.least, step = 0; start <= interval.most; start += step) {
      step = std::min(std::bit_floor(interval.most - start + 1),
                      std::uint64_t{1} << std::countr_zero(start | 1ULL << 32U));
      const auto prefix = static_cast<std::uint32_t>(~(step - 1));
      for (KnownBytes known : (start & ~std::uint64_t{field.mask}) == 0 ? all : std::vector<KnownBytes>()) {
        if (learn(known, field, field.mask & prefix, static_cast<std::uint32_t>(start)))
          split.push_back(std::move(known));
      }
    }
    if (split.size() > most_terms) continue;
    all = std::move(split);
    intervals.emplace(field, interval);
  }
  return all;
}

constexpr std::size_t most_terms_of_filter = 1024;

// Returns each of `terms` combined with each prefix that the range consists of.
std::vector<KnownBytes> narrowed(const std::vector<KnownBytes>& terms, const FieldMatch::Range& range) {
  std::vector<KnownBytes> all;
  for (Uint128 start = range.least;;) {
    Uint128 free = 0;  // the low bits that the prefix leaves open
    while ((start & (2 * free + 1)) == 0 && (start | (2 * free + 1)) <= range.most && free != ~Uint128{0})
      free = 2 * free + 1;
    for (KnownBytes known : terms) {
      bool is_possible = true;
      for (std::size_t i = 0; i < range.size; ++i) {
        const std::size_t shift = 8 * (range.size - 1 - i);
        is_possible = is_possible && learn(known, {{false, static_cast<std::uint32_t>(range.offset + i)}, 1},
                                           static_cast<std::uint8_t>(~free >> shift),
                                           static_cast<std::uint8_t>(start >> shift));
      }
      if (is_possible) all.push_back(std::move(known));
    }
    if ((start | free) == range.most) return all;
    start = (start | free) + 1;
  }
}

// A condition that would give too many terms is left for FieldMatch::accepts() to test.
std::vector<FilterTerm> terms_of_map(const FieldMatch& match) {
  std::vector<KnownBytes> all(1);
  bool is_sufficient = true;
  for (const FieldMatch::Condition& condition : match.conditions()) {
    std::vector<KnownBytes> split;
    for (const auto& [value, guard] : condition) {
      if (split.size() <= most_terms_of_filter)
        std::ranges::move(narrowed(narrowed(all, guard), value), std::back_inserter(split));
    }
    is_sufficient = is_sufficient && split.size() <= most_terms_of_filter;
    if (split.size() <= most_terms_of_filter) all = std::move(split);
  }
  std::vector<FilterTerm> terms;
  terms.reserve(all.size());
  for (KnownBytes& known : all) terms.push_back({std::move(known), is_sufficient});
  return terms;
}

}  // namespace

std::uint32_t ip_header_offset(const NamedHeaders& named) noexcept {
  return static_cast<std::uint32_t>(ethernet_header_size + named.slots * vlan_tag_size);
}

std::vector<FilterTerm> terms_of(const Filter& filter) {
  if (filter.has_names()) return {};
  if (filter.fields() != nullptr) return terms_of_map(*filter.fields());
  // FrameView inserts synthetic VLAN tags, so their EtherTypes are known for every frame.
  KnownBytes given;
  for (std::uint32_t slot = 0; slot < filter.named().slots; ++slot)
    learn(given, {{false, static_cast<std::uint32_t>(ether_type_offset + slot * vlan_tag_size)}, 2}, 0xffff,
          ether_type::vlan);
  const Explorer whole(filter, given);
  if (whole.gave_up) return {FilterTerm{}};
  std::set<std::pair<KnownBytes, Intervals>> ways;
  for (Path path : whole.accepted) {
    // A half-open interval usually means only that an earlier range did not match.
    std::erase_if(path.intervals, [&](const auto& entry) {
      const auto& [field, interval] = entry;
      return (interval.least == 0 || interval.most == field.mask) && field != path.last_compared;
    });
    ways.emplace(std::move(path.known), std::move(path.intervals));
  }
  std::vector<FilterTerm> terms;
  for (auto [bits, intervals] : ways) {
    std::vector<KnownBytes> all = with_prefixes(bits, intervals);
    if (terms.size() + all.size() > most_terms_of_filter) return {FilterTerm{}};
    const Explorer rest(filter, bits, intervals);
    for (KnownBytes& known : all) {
      for (const auto& entry : given) known.erase(entry.first);
      terms.push_back({std::move(known), !rest.may_reject, rest.reach, rest.reach_after_ip_header});
    }
  }
  return terms;
}

}  // namespace linksmith::pipeline
