// Gives the names in filters their meaning: `host server` is the topology's node, and `net office` its link
// or LAN.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/yaml/yaml_file.h"
#include "model/topology/layout.h"

namespace linksmith::inline yaml_format {

// A libpcap expression. Throws an InputError that begins with the entry's place.
Filter read_filter(const YamlEntry& entry);

// Its methods throw an InputError for a name that the topology lacks. `place` is for a filter that has none.
class FilterNames {
 public:
  // `topology` must outlive it, and keep its nodes and links.
  explicit FilterNames(const Topology& topology) noexcept : topology_(topology) {}

  void bind(Filter& filter, const Place& place);
  // All of its filters.
  void bind(Shaping& shaping, const Place& place);

 private:
  std::vector<Prefix> look_up(const std::string& name, bool is_network);

  const Topology& topology_;
  std::optional<Layout> layout_;  // made when a filter first needs it
  std::map<std::string, Filter> bound_;
};

}  // namespace linksmith::inline yaml_format
