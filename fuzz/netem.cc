// tc-netem's argument lists, as far as the link that they become.
#include "model/reader.h"
#include "model/yaml_format/writers.h"
#include "model/yaml_format/yaml_reader.h"
#include "target.h"

namespace linksmith {

void try_input(const std::string& input) {
  const auto link = unless_refused([&] { return topology_of_flags({{"--netem", "netem", {input}}}, {}); });
  if (!link) return;
  const Topology again = read_yaml_topology(topology_as_yaml(*link), "link.yaml");
  promise(shaping_as_yaml(again.shaping_at(0)) == shaping_as_yaml(link->shaping_at(0)),
          "the link's keys read back");
}

}  // namespace linksmith
