#include "link/packet/filter_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <optional>
#include <utility>

#include "core/error.h"

namespace linksmith::inline packet {
namespace {

// A word, or one mark of punctuation. It points into the expression.
struct Token {
  std::string_view text;
  bool is_indexing;  // it is inside brackets, as in ip[6:2]
};

bool is_mark(char c, bool is_indexing) {
  return std::string_view("()[]!&|=<>/*+%^").find(c) != std::string_view::npos ||
         (is_indexing && (c == ':' || c == '-'));
}

std::vector<Token> tokens_of(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<Token> tokens;
  int depth = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(blanks, at)) != std::string_view::npos;) {
    std::size_t end = at + 1;
    while (!is_mark(text[at], depth > 0) && end < text.size() && !is_mark(text[end], depth > 0) &&
           blanks.find(text[end]) == std::string_view::npos)
      ++end;
    depth += text[at] == '[' ? 1 : text[at] == ']' ? -1 : 0;
    tokens.push_back({text.substr(at, end - at), depth > 0});
    at = end;
  }
  return tokens;
}

// `list` has a space before and after each word.
bool is_among(std::string_view word, std::string_view list) {
  return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

std::optional<unsigned long> number_in(std::string_view word) {
  const std::string text(word);
  char* end = nullptr;
  const unsigned long number = std::strtoul(text.c_str(), &end, 0);
  return !text.empty() && *end == '\0' ? std::optional(number) : std::nullopt;
}

// Whether `word` is an IPv4 address (perhaps partial), an IPv6 address or a MAC address.
bool is_address(std::string_view word) {
  const auto has_only = [&](std::string_view letters) {
    return word.find_first_not_of(letters) == std::string_view::npos;
  };
  if (number_in(word) || has_only("0123456789.")) return true;
  if (!has_only("0123456789abcdefABCDEF:.-")) return false;
  std::vector<std::string> groups;
  boost::split(groups, word, boost::is_any_of(".-"));
  const std::size_t longest = std::ranges::max(groups, {}, &std::string::size).size();
  return std::ranges::count(word, ':') >= 2 || (groups.size() == 6 && longest <= 2) ||
         (std::ranges::count(word, '.') == 2 && longest == 4 && word.size() == 14);
}

// libpcap's keywords, grouped by their effect on a name that follows.
constexpr std::string_view protocols =
    " ether link fddi tr wlan ppp slip radio ip ip6 arp rarp tcp udp sctp icmp icmp6 igmp igrp pim vrrp carp "
    "ah "
    "esp atalk aarp decnet lat sca moprc mopdl iso osi esis es-is isis is-is clnp stp ipx netbeui ";
constexpr std::string_view joiners = " and or not src dst mask ";
constexpr std::string_view other_primitives =
    " port portrange proto protochain vlan mpls pppoed pppoes geneve vxlan llc less greater byte len length "
    "broadcast multicast inbound outbound ifindex type subtype dir direction ";

// The kind of the names that follow. As in libpcap, the qualifier carries over: "host a or b".
enum class Subject : std::uint8_t { host, network, other };

std::string addresses_for(const std::string& name, Subject subject, std::string_view protocol,
                          const NameLookup& look_up) {
  if (!protocol.empty() && !is_among(protocol, " ip ip6 arp rarp "))
    throw InputError(fmt::format("'{}' cannot be a name after '{}'; write the address", name, protocol));
  std::vector<std::string> texts;
  for (const Prefix& prefix : look_up(name, subject == Subject::network)) {
    if (protocol.empty() || prefix.address.v6 == (protocol == "ip6"))
      texts.push_back(subject == Subject::network ? to_text(prefix) : to_text(prefix.address));
  }
  if (texts.empty())
    throw InputError(fmt::format("'{}' has no {} address", name, protocol.empty() ? "IP" : protocol));
  return fmt::format("({})", fmt::join(texts, " or "));
}

NamedHeaders headers_named_in(const std::vector<Token>& tokens) {
  const auto word_at = [&](std::size_t i) { return i < tokens.size() ? tokens[i].text : std::string_view(); };
  const auto has = [&](std::string_view word) { return std::ranges::count(tokens, word, &Token::text) != 0; };
  NamedHeaders named;
  bool names_link_layer = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    const bool is_link = word == "ether" || word == "link";
    // These terms depend on the offset that an earlier term has set in libpcap.
    names_link_layer =
        names_link_layer ||
        (has("pppoes") && (word == "ppp" || word == "link" || (is_link && word_at(i + 1) == "proto"))) ||
        (is_among(word, " vlan mpls pppoes ") && (has("geneve") || has("vxlan")));
    named.extension_headers =
        named.extension_headers || word == "protochain" || word == "ah" || word == "\\ah";
    const std::optional<unsigned long> operand = number_in(word_at(i + 2));
    if (word_at(i + 1) == "[") {
      const bool is_constant = operand && (word_at(i + 3) == ":" || word_at(i + 3) == "]");
      names_link_layer = names_link_layer || (is_link && !(is_constant && *operand < ether_type_offset));
      named.fragment_fields = named.fragment_fields || (word == "ip" && (operand == 6U || operand == 7U));
      named.extension_headers = named.extension_headers || (word == "ip6" && operand == 6U);
    }
    if (word != "proto") continue;
    const std::optional<unsigned long> number = number_in(word_at(i + 1));
    if (i > 0 && is_among(tokens[i - 1].text, " ether link ")) {
      const auto type = static_cast<std::uint16_t>(number.value_or(0));
      names_link_layer = names_link_layer || is_vlan_tag(type) || type == ether_type::early_service_vlan ||
                         is_mpls(type) || type == ether_type::pppoe_session;
    } else if (number ? is_extension_header(static_cast<unsigned>(*number))
                      : word_at(i + 1).find("ipv6-") != std::string_view::npos) {
      named.extension_headers = true;
    }
  }
  named.link_layer = names_link_layer;
  return named;
}

// Tracks how many VLAN tags and MPLS labels the terms so far require. `and` and `or` have equal precedence.
class Nesting {
 public:
  struct Depth {
    std::size_t tags = 0;
    std::size_t labels = 0;
  };

  void open() { groups_.push_back({depth, depth, depth}); }
  void close() {
    end_term();
    if (groups_.size() > 1) groups_.pop_back();
  }
  void negate() { groups_.back().is_negated = !groups_.back().is_negated; }
  void join(bool is_alternative) {
    end_term();
    Group& group = groups_.back();
    group.left = depth;
    depth = group.before_term = is_alternative ? group.start : depth;
  }

  Depth depth;

 private:
  struct Group {
    Depth start, left, before_term;
    bool is_negated = false;
  };

  void end_term() {
    Group& group = groups_.back();
    if (std::exchange(group.is_negated, false)) depth = group.before_term;
    depth = {std::max(depth.tags, group.left.tags), std::max(depth.labels, group.left.labels)};
  }

  std::vector<Group> groups_{1};
};

// Rewrites `vlan`, `mpls` or `pppoes` as a test of FrameView's slots. Returns nullopt if the nesting is too
// deep for the slots, or if the ID is out of range, which libpcap will report.
std::optional<std::string> slot_test(std::string_view word, std::optional<unsigned long> id,
                                     Nesting::Depth& depth, NamedHeaders& named) {
  const bool is_tag = word == "vlan";
  const bool is_label = word == "mpls";
  const std::size_t slot = is_tag     ? depth.tags++
                           : is_label ? NamedHeaders::label_slot + 2 * depth.labels++
                                      : NamedHeaders::pppoe_slot;
  if (slot >= (is_tag ? NamedHeaders::most_tags : NamedHeaders::most_slots) || id > (is_tag     ? 0xfffU
                                                                                     : is_label ? 0xfffffU
                                                                                                : 0xffffU))
    return std::nullopt;
  named.slots = std::max(named.slots, static_cast<std::uint8_t>(slot + (is_tag ? 1 : 2)));
  const std::size_t at = ethernet_header_size + slot * vlan_tag_size;
  if (!id) return fmt::format("(ether[{}:2] != 0)", at);
  if (is_tag) return fmt::format("(ether[{}:2] = {})", at, NamedHeaders::present | *id);
  return fmt::format("(ether[{}:2] = {} and ether[{}:2] = {})", at, NamedHeaders::present | *id >> 16U,
                     at + vlan_tag_size, *id & 0xffffU);
}

}  // namespace

ViewedFilter for_frame_view(std::string_view expression) {
  const std::vector<Token> tokens = tokens_of(expression);
  const auto word_at = [&](std::size_t i) { return i < tokens.size() ? tokens[i].text : std::string_view(); };
  NamedHeaders named = headers_named_in(tokens);
  Nesting nesting;
  std::string text;
  const char* copied = expression.data();
  for (std::size_t i = 0; i < tokens.size() && !named.link_layer; ++i) {
    const std::string_view word = tokens[i].text;
    const bool is_doubled = word_at(i + 1) == word;
    if (word == "(") nesting.open();
    if (word == ")") nesting.close();
    if (word == "not" || word == "!") nesting.negate();
    if (word == "and" || (word == "&" && is_doubled)) nesting.join(false);
    if (word == "or" || (word == "|" && is_doubled)) nesting.join(true);
    if (!is_among(word, " vlan mpls pppoes ")) continue;
    const std::optional<unsigned long> id = number_in(word_at(i + 1));
    const std::optional<std::string> test = slot_test(word, id, nesting.depth, named);
    named.link_layer = !test || word_at(i + 1) == "(";
    text.append(copied, word.data()).append(test.value_or(""));
    i += id ? 1U : 0U;
    copied = tokens[i].text.data() + tokens[i].text.size();
  }
  if (named.link_layer) named.slots = 0;
  if (named.slots == 0) return {std::string(expression), named};
  text.append(copied, expression.data() + expression.size());
  return {fmt::format("{} and ({})", fmt::join(std::vector<std::string_view>(named.slots, "vlan"), " and "),
                      text),
          named};
}

std::string with_addresses(std::string_view expression, const NameLookup& look_up) {
  const std::vector<Token> tokens = tokens_of(expression);
  std::string text;
  const char* copied = expression.data();
  Subject subject = Subject::host;
  std::string_view protocol;
  std::string_view previous;
  for (std::size_t i = 0; i < tokens.size(); previous = tokens[i++].text) {
    const std::string_view word = tokens[i].text;
    if (tokens[i].is_indexing || is_mark(word.front(), false) || word == "-" || is_address(word)) continue;
    // Right after 'host' or 'net', a word is a name even if it is also a keyword.
    const bool must_be_name = (previous == "host" || previous == "net") && word != "not";
    if (!must_be_name && word == "gateway")
      throw InputError("'gateway' needs the machine's own tables; write 'ether host MAC and not host NODE'");
    if (!must_be_name && is_among(word, protocols)) {
      protocol = word;
      subject = Subject::host;
    } else if (!must_be_name && (word == "host" || word == "net" || word == "src" || word == "dst")) {
      const bool continues =
          is_among(previous, " src dst ") || (i > 1 && is_among(tokens[i - 2].text, " src dst "));
      if (!is_among(previous, protocols) && !continues) protocol = {};
      subject = word == "net" ? Subject::network : Subject::host;
    } else if (!must_be_name && is_among(word, other_primitives)) {
      subject = Subject::other;
    } else if (must_be_name || (subject != Subject::other && !is_among(word, joiners) &&
                                is_among(previous, " src dst and or not ( ! & | ") &&
                                !word.starts_with("tcp-") && !word.starts_with("icmp-"))) {
      const std::string name(word.substr(word.starts_with('\\') ? 1 : 0));
      text.append(copied, word.data()).append(addresses_for(name, subject, protocol, look_up));
      copied = word.data() + word.size();
    }
  }
  return text.append(copied, expression.data() + expression.size());
}

}  // namespace linksmith::inline packet
