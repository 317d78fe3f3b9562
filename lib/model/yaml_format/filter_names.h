// Resolves names in pcap filters to addresses: `host server` refers to a node of the topology, and `net
// office` to a link or LAN.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/yaml/yaml_file.h"
#include "model/topology/layout.h"

namespace linksmith::inline yaml_format {

// Reads a libpcap expression, or a map of header fields. Throws an InputError with the entry's source
// location.
Filter read_match(const YamlEntry& entry);
// Reads only an expression.
Filter read_filter(const YamlEntry& entry);

// bind() throws an InputError for an unknown name. It reports `place` if the filter has no location of its
// own.
class FilterNames {
 public:
  // `topology` must outlive this object, and its nodes and links must not change.
  explicit FilterNames(const Topology& topology) noexcept : topology_(topology) {}

  void bind(Filter& filter, const Place& place);
  // Resolves every filter in `shaping`.
  void bind(Shaping& shaping, const Place& place);

 private:
  std::vector<Prefix> look_up(const std::string& name, bool is_network);

  const Topology& topology_;
  std::optional<Layout> layout_;  // made when a filter first needs it
  std::map<std::string, Filter> bound_;
};

}  // namespace linksmith::inline yaml_format
