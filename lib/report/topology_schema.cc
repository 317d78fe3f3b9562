#include "report/topology_schema.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "link/effects/descriptor.h"
#include "shipped_schema.h"

namespace linksmith::inline report {

std::string topology_schema() {
  using Schema = nlohmann::ordered_json;
  Schema whole = Schema::parse(shipped_schema);
  for (const effects::Descriptor& effect : effects::all()) {
    const auto [form, description, more] = effect.schema;
    Schema& entry = whole["$defs"]["effects"]["properties"][std::string(effect.name)] = Schema::object();
    const Schema reference{{"$ref", fmt::format("#/$defs/{}", form)}};
    if (!form.empty() && form != "switch") entry = reference;
    entry["description"] = description;
    // Any key of a link can be turned off by a word.
    if (form == "switch")
      entry["anyOf"] = Schema::array({reference, {{"enum", {"off", "none", "default", false}}}});
    entry.update(Schema::parse(more));
  }
  return whole.dump(2) + '\n';
}

}  // namespace linksmith::inline report
