// Changes header fields on the way into the queue: DSCP, ECN and the VLAN's priority, and TCP's MSS.
#include <fmt/format.h>

#include "core/decimal_value.h"
#include "link/effects/descriptor.h"
#include "link/packet/edits.h"
#include "link/packet/field_names.h"
#include "link/pipeline/burst.h"

namespace linksmith::effects {
namespace {

struct Rewrite {
  std::optional<std::uint8_t> dscp{}, ecn{}, pcp{};
};

struct MssClamp {
  std::uint16_t most = 0;
};

Rewrite read_rewrite(std::string_view text) {
  if (is_none(text)) return {};
  const ParameterList parameters(text, {"dscp", "ecn", "pcp"});
  const auto read_ecn = [](std::string_view word) {
    return lowered(word) == "bleach" ? std::uint8_t{0} : parse_ecn(word);
  };
  return {parameters.read("dscp", parse_dscp), parameters.read("ecn", read_ecn),
          parameters.read(
              "pcp", [](std::string_view word) { return static_cast<std::uint8_t>(parse_field(word, 7)); })};
}

std::string write_rewrite(Rewrite rewrite) {
  const std::string text = (rewrite.dscp ? " dscp " + dscp_text(*rewrite.dscp) : "") +
                           (rewrite.ecn ? " ecn " + ecn_text(*rewrite.ecn) : "") +
                           (rewrite.pcp ? fmt::format(" pcp {}", *rewrite.pcp) : "");
  return text.empty() ? "none" : text.substr(1);
}

void rewrite_frames(const Conditions& keys, std::span<pipeline::Arrival> frames,
                    pipeline::FrameAccess& access) {
  const auto [dscp, ecn, pcp] = keys.own.get<Rewrite>();
  const auto mask = static_cast<std::uint8_t>((dscp ? 0xfcU : 0U) | (ecn ? 3U : 0U));
  const auto bits = static_cast<std::uint8_t>(unsigned{dscp.value_or(0)} << 2U | ecn.value_or(0));
  for (pipeline::Arrival& frame : frames) {
    if (mask != 0) set_traffic_class(frame.bytes(), mask, bits);
    if (pcp) access.set_pcp(frame, *pcp);
  }
}

// The down leg's rules must see the fields that the up leg's saw. ECN is set before either queue can mark it.
void split_rewrite(Conditions& up, Conditions& down) {
  const auto [dscp, ecn, pcp] = up.own.get<Rewrite>();
  up.own.set(Rewrite{.ecn = ecn});
  down.own.set(Rewrite{.dscp = dscp, .pcp = pcp});
}

MssClamp read_mss(std::string_view text) {
  return {
      static_cast<std::uint16_t>(is_none(text) ? 0 : read_size(text, 28, 65535, "it runs from 28 to 65535"))};
}

std::string write_mss(MssClamp clamp) { return clamp.most == 0 ? "none" : std::to_string(clamp.most); }

}  // namespace

const Key rewrite_key(200, {.name = "rewrite",
                            .value_name = "FIELDS",
                            .help = R"(set header fields, such as "dscp af11 ecn not-ect pcp 5")",
                            .schema = {"parts", "Sets the DSCP, the ECN field or the VLAN's priority.",
                                       R"({"examples": ["dscp ef", {"ecn": "not-ect", "pcp": 5}]})"},
                            .value = own<Rewrite, read_rewrite, write_rewrite>,
                            .has_parts = true,
                            .samples = "dscp ef ecn not-ect pcp 3",
                            .split_over_legs = split_rewrite,
                            .editor = [](const Conditions& keys) -> Editor {
                              const auto [dscp, ecn, pcp] = keys.own.get<Rewrite>();
                              return dscp || ecn || pcp ? rewrite_frames : nullptr;
                            }});

const Key mss_key(210,
                  {.name = "mss",
                   .value_name = "BYTES",
                   .help = "lower the MSS in TCP's SYNs to this",
                   .schema = {"size", "Lowers the MSS in TCP's SYNs to this.", R"({"examples": [1360]})"},
                   .value = own<MssClamp, read_mss, write_mss>,
                   .samples = "1000",
                   .editor = [](const Conditions& keys) -> Editor {
                     if (keys.own.get<MssClamp>().most == 0) return nullptr;
                     return [](const Conditions& its_keys, std::span<pipeline::Arrival> frames,
                               pipeline::FrameAccess&) {
                       const std::uint16_t most = its_keys.own.get<MssClamp>().most;
                       for (const pipeline::Arrival& frame : frames)
                         clamp_mss(frame.bytes(), frame.length, most);
                     };
                   }});

}  // namespace linksmith::effects
