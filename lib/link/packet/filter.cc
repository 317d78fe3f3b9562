#include "link/packet/filter.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <pcap/pcap.h>

#include <map>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/immovable.h"
#include "link/packet/pcap_handle.h"

namespace linksmith::inline packet {

struct Filter::Program : Immovable {
  // `resolved` is the text with addresses in place of names.
  Program(std::string written, const std::string& resolved, Place its_place)
      : text(std::move(written)), place(std::move(its_place)) {
    const ViewedFilter viewed = for_frame_view(resolved);
    named = viewed.named;
    const Pcap compiler(pcap_open_dead(DLT_EN10MB, longest_captured_frame));
    // The run time of libpcap's optimiser is cubic in the expression's length.
    constexpr std::size_t longest_optimised = 512;
    const bool optimises = resolved.size() <= longest_optimised;
    if (pcap_compile(compiler.get(), &code, viewed.text.c_str(), optimises ? 1 : 0, PCAP_NETMASK_UNKNOWN) !=
        0)
      throw InputError(fmt::format("'{}' is not a libpcap filter: {}", text, pcap_geterr(compiler.get())));
  }
  Program(FieldMatch match, Place its_place)
      : text(match.text()),
        place(std::move(its_place)),
        named{.fields = true, .tunnels = match.looks_into_tunnels()},
        fields(std::move(match)) {}
  ~Program() { pcap_freecode(&code); }

  std::string text;
  Place place;
  NamedHeaders named;
  bpf_program code{};
  std::optional<FieldMatch> fields;
};

Filter::Filter(std::string_view text) {
  const std::string word = lowered(trimmed(text));
  if (word.empty()) throw InputError("the filter is empty; write none, default or a libpcap expression");
  if (word == "none") kind_ = Kind::nothing;
  if (word != "none" && word != "default") *this = expression(text);
}

Filter Filter::expression(std::string_view text, Place place) {
  if (trimmed(text).empty()) throw InputError("the filter is empty; write one such as 'tcp port 80'");
  constexpr std::size_t longest_filter = 2048;
  if (text.size() > longest_filter)
    throw InputError(
        fmt::format("the filter is over the limit of {} bytes; share it out among rules", longest_filter));
  Filter filter;
  // The names cannot be resolved yet, so distinct dummy addresses let libpcap check the syntax.
  std::map<std::string, Uint128> names;
  const std::string checked = with_addresses(trimmed(text), [&](const std::string& name, bool) {
    const Uint128 number = names.try_emplace(name, names.size() + 1).first->second;
    return std::vector{Prefix::host({false, number}), Prefix::host({true, number})};
  });
  filter.kind_ = names.empty() ? Kind::program : Kind::unbound;
  filter.program_ = std::make_shared<const Program>(trimmed(text), checked, std::move(place));
  return filter;
}

Filter Filter::of_fields(FieldMatch fields, Place place) {
  Filter filter;
  filter.kind_ = fields.has_names() ? Kind::unbound : Kind::program;
  filter.program_ = std::make_shared<const Program>(std::move(fields), std::move(place));
  return filter;
}

Filter Filter::bound(const NameLookup& look_up, const Place& fallback) const {
  if (!has_names()) return *this;
  Filter filter;
  filter.kind_ = Kind::program;
  filter.program_ = at_place(program_->place.text.empty() ? fallback : program_->place, [&] {
    if (program_->fields)
      return std::make_shared<const Program>(program_->fields->bound(look_up), program_->place);
    return std::make_shared<const Program>(text(), with_addresses(text(), look_up), program_->place);
  });
  return filter;
}

std::string Filter::text() const {
  if (is_expression()) return program_->text;
  return kind_ == Kind::nothing ? "none" : "default";
}

const bpf_insn* Filter::program() const noexcept {
  return kind_ == Kind::program ? program_->code.bf_insns : nullptr;
}

const FieldMatch* Filter::fields() const noexcept { return program_->fields ? &*program_->fields : nullptr; }

const NamedHeaders& Filter::named() const noexcept { return program_->named; }

bool Filter::is_discovery(Bytes frame) noexcept {
  const NetworkLayer network = skip_vlan_tags(frame);
  if (network.type != ether_type::ipv6) return network.type == ether_type::arp;
  const std::optional<TransportLayer> transport = find_transport_layer(frame, network);
  if (!transport || transport->protocol != IPPROTO_ICMPV6 || transport->fragment != Fragment::none ||
      transport->offset >= frame.size())
    return false;
  // 130-132 and 143 are multicast listener discovery; 133-137 are router and neighbour discovery.
  const std::uint8_t type = frame[transport->offset];
  return (type >= 130 && type <= 137) || type == 143;
}

bool Filter::run_program(Bytes frame, std::uint32_t length) const noexcept {
  FrameView view(frame, length);
  return matches(view);
}

bool Filter::matches(FrameView& frame) const noexcept {
  if (kind_ != Kind::program) return kind_ == Kind::discovery && is_discovery(frame.own());
  return accepts(frame.show(program_->named));
}

bool Filter::accepts(FrameView::Shown frame) const noexcept {
  if (program_->fields) return program_->fields->accepts(frame.bytes);
  return bpf_filter(program_->code.bf_insns, frame.bytes.data(), frame.length,
                    static_cast<unsigned>(frame.bytes.size())) != 0;
}

}  // namespace linksmith::inline packet
