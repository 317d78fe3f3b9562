// The classifier's tables against libpcap itself, filter by filter.
#include "link/pipeline/classifier.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "link/pipeline/filter_terms.h"
#include "support/packets.h"

namespace linksmith {
namespace {

std::string random_filter(std::mt19937_64& random, int depth = 0) {  // NOLINT(misc-no-recursion)
  const std::vector<std::string> terms{"tcp",
                                       "udp",
                                       "ip6",
                                       "arp",
                                       "icmp",
                                       "port 100{0}",
                                       "tcp src port 100{0}",
                                       "udp dst port 80",
                                       "portrange 99{0}-100{1}",
                                       "host 10.10.10.1{0}",
                                       "dst net 20.20.{0}.0/2{1} ",
                                       "src net 10.10.10.8/3{1}",
                                       "net a0a:a0a::/32",
                                       "host a0a:a0a:a0a:a0a:a0a:a0a:a0a:a0{0}",
                                       "vlan",
                                       "vlan {0}",
                                       "mpls",
                                       "len > 1{0}0",
                                       "ip[8] > 6{0}",
                                       "ip[1] & 3 = {0}",
                                       "tcp[tcpflags] & tcp-ack != 0",
                                       "ip[6:2] & 0x3fff != 0",
                                       "ether[0] & 1 = 0",
                                       "ether src 02:00:00:00:00:0{0}",
                                       "udp[8{0}:2] = 0x5a5a",
                                       "ip[2:2] / ip[1] > 7",
                                       "ip6 protochain 17",
                                       "ip[ip[1]] = 0"};
  if (depth < 3 && random() % 2 == 0) {
    const std::string left = random_filter(random, depth + 1);
    const char* const joiner = random() % 3 == 0 ? "or" : random() % 3 == 0 ? "and not" : "and";
    return fmt::format("({}) {} ({})", left, joiner, random_filter(random, depth + 1));
  }
  const std::uint64_t first = random() % 4;
  const std::uint64_t second = 1 + random() % 2;
  return fmt::format(fmt::runtime(terms[random() % terms.size()]), first, second);
}

// With a few bytes of its headers changed, and at times tagged or cut short.
FrameBytes random_frame(std::mt19937_64& random) {
  const std::uint64_t kind = random();
  FrameBytes frame = kind % 17 == 0 ? arp_frame()
                                    : ip_frame({.protocol = kind % 2 == 0 ? tcp : udp,
                                                .port = static_cast<std::uint16_t>(998 + kind / 2 % 6),
                                                .size = kind / 12 % 130,
                                                .v6 = kind / 1560 % 3 == 0});
  for (std::uint64_t count = random() % 4; count != 0; --count)
    frame[random() % 42] ^= static_cast<std::uint8_t>(1U << random() % 8);
  if (random() % 5 == 0)
    frame.insert(frame.begin() + 12, {0x81, 0, 0, static_cast<std::uint8_t>(random() % 4)});
  if (random() % 8 == 0) frame.resize(random() % frame.size());
  frame.shrink_to_fit();
  return frame;
}

TEST(Classifier, FindsTheFirstFilterThatLibpcapMatches) {
  std::uint64_t matched = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<std::optional<Filter>> filters;
    while (filters.size() < 1 + seed % 9) {
      try {
        filters.emplace_back(Filter::expression(random_filter(random)));
      } catch (const InputError&) {  // libpcap refuses one that can match nothing
      }
    }
    if (seed % 7 == 0) filters.emplace_back();
    const pipeline::Classifier classifier(filters);
    for (int round = 0; round < 6; ++round) {
      std::vector<FrameBytes> frames(burst_size);
      pipeline::Burst burst;
      for (FrameBytes& frame : frames) {
        frame = random_frame(random);
        const auto size = static_cast<std::uint32_t>(frame.size());
        burst.frames[burst.count++] = {nullptr, frame.data(), size, size, 0, 0};
        burst.type_bits |= burst.frames[burst.count - 1].type();
      }
      std::array<std::uint16_t, burst_size> found{};
      classifier.find(burst, found);
      for (std::size_t i = 0; i < frames.size(); ++i) {
        const auto first = std::ranges::find_if(filters, [&](const auto& filter) {
          return !filter || filter->matches(frames[i], burst.frames[i].length);
        });
        ASSERT_EQ(found[i], first == filters.end() ? 0 : first - filters.begin() + 1)
            << seed << ' ' << round << ' ' << i;
        matched += found[i] != 0 ? 1U : 0U;
      }
    }
  }
  EXPECT_GT(matched, 20'000U);
}

TEST(Classifier, UsualFiltersNeedNoBpf) {
  for (const std::string text :
       {"net 10.1.0.0/16", "tcp port 443", "udp portrange 5000-5999", "vlan 7 and udp",
        "ip6 and dst net 2001:db8::/32", "src host 10.0.0.1 and dst host 10.0.0.2 and tcp dst port 80",
        "ip[1] & 0xfc = 0xb8"}) {
    const std::vector<pipeline::FilterTerm> terms = pipeline::terms_of(Filter::expression(text));
    EXPECT_FALSE(terms.empty()) << text;
    EXPECT_TRUE(std::ranges::all_of(terms, &pipeline::FilterTerm::is_sufficient)) << text;
  }
}

}  // namespace
}  // namespace linksmith
