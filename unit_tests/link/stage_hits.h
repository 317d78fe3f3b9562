// Asks an effect's stage by itself where it hits.
#pragma once

#include "link/effects/descriptor.h"
#include "link/pipeline/stage.h"

namespace linksmith {

// Of the `count` positions after `start`, counted from there. The hits must be under 4096 apart.
inline std::vector<std::uint32_t> hits_of_stage(std::string_view key, const Conditions& keys,
                                                DrawStream draws, std::uint64_t count,
                                                std::uint64_t start = 0) {
  const std::unique_ptr<pipeline::Stage> stage = effects::named(key).make_stage();
  stage->restart(draws);
  stage->tune(keys, start);
  std::vector<std::uint32_t> hits;
  for (std::uint64_t position = start; (position = stage->next_hit(position, {})) <= start + count;)
    hits.push_back(static_cast<std::uint32_t>(position - start));
  return hits;
}

}  // namespace linksmith
