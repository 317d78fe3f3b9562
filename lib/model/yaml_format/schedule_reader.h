// Reads a topology's `traffic` and `events`.
#pragma once

#include "core/yaml/yaml_file.h"
#include "model/topology/key_files.h"
#include "model/topology/topology.h"

namespace linksmith::inline yaml_format {

// These three functions throw an InputError without a source location.
Duration parse_event_time(std::string_view text);
std::uint32_t checked_traffic_size(std::uint64_t bytes);
Duration checked_traffic_interval(Duration interval);

// These two functions throw an InputError with the source location.
TrafficSource read_traffic_source(const YamlEntry& entry);
// Adds each list item to the topology's events, or to the steps of the traffic source that it names.
void read_events(const YamlEntry& list, KeyFiles& files, Topology& topology);

}  // namespace linksmith::inline yaml_format
