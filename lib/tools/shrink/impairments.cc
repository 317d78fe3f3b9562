#include "tools/shrink/impairments.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/files/output_file.h"
#include "core/spelling.h"
#include "link/pattern/cursor.h"
#include "model/pattern_files/pattern_file.h"
#include "model/yaml_format/writers.h"
#include "runtime/journal/recording.h"

namespace linksmith::shrink {
namespace {

namespace fs = std::filesystem;

bool impairs(const PatternUse& use) {
  using enum Effect;
  return std::ranges::count(std::array{loss, duplicate, reorder, bit_error, aqm, jitter, loss_rate},
                            use.effect()) != 0;
}

// A jitter value applies until the pattern's next entry, so each jittered packet is followed by a 0.
Pattern pattern_of(const Track& track, std::span<const Impairment> hits) {
  const bool is_level = track.use.effect() == Effect::jitter;
  PatternBuilder builder(
      {track.use.effect(), track.use.pattern->header().driven, PatternEnd::stop, hits.back().position});
  for (std::size_t i = 0; i < hits.size(); ++i) {
    builder.hit(hits[i].position, hits[i].value);
    if (is_level && i + 1 < hits.size() && hits[i + 1].position > hits[i].position + 1)
      builder.hit(hits[i].position + 1, 0);
  }
  return std::move(builder).finish();
}

// Gives each file a name of its own in one folder.
class FileNames {
 public:
  std::string claim(const fs::path& wish) {
    std::string name = wish.filename();
    for (int number = 2; !taken_.insert(name).second; ++number)
      name = fmt::format("{}-{}{}", wish.stem().string(), number, wish.extension().string());
    return name;
  }

 private:
  std::set<std::string> taken_{"topology.yaml", "results.json", "account.txt", "failure.log", "original"};
};

// A copy inherits the original's permissions, and the next trial could not overwrite a read-only copy.
void copy_writable(const fs::path& from, const fs::path& to) {
  copy_file(from, to, fs::copy_options::overwrite_existing);
  permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

}  // namespace

Topology unimpaired(Topology topology) {
  remove_random_effects(topology);
  for (Link& link : topology.links) {
    for (Shaping& shaping : link.directions) {
      std::erase_if(shaping.patterns, impairs);
      for (FlowRule& rule : shaping.flows) std::erase_if(rule.patterns, impairs);
    }
  }
  return topology;
}

ImpairedRun::ImpairedRun(const Topology& recorded, std::span<const std::uint64_t> packets, Duration duration)
    : rest_(unimpaired(recorded)) {
  std::size_t counters = 0;
  for (std::size_t direction = 0; direction < packets.size(); ++direction) {
    const auto add = [&](const std::vector<PatternUse>& patterns, std::optional<std::size_t> rule) {
      const std::size_t shared = counters++;
      for (const PatternUse& use : patterns) {
        if (!impairs(use)) continue;
        add_track({direction, rule, use,
                   use.timed() ? std::nullopt : std::optional(use.filters_packets() ? counters++ : shared)},
                  use.timed() ? static_cast<std::uint64_t>(duration / std::chrono::milliseconds(1)) + 1
                              : packets[direction]);
      }
    };
    const Shaping& shaping = recorded.shaping_at(direction);
    add(shaping.patterns, std::nullopt);
    for (std::size_t rule = 0; rule < shaping.flows.size(); ++rule) add(shaping.flows[rule].patterns, rule);
  }
}

ImpairedRun::ImpairedRun(const Topology& topology, std::size_t direction) : rest_(unimpaired(topology)) {
  tracks_.push_back({direction,
                     std::nullopt,
                     {std::make_shared<const Pattern>(PatternBuilder({.length = 1}).finish())},
                     0});
}

void ImpairedRun::add_track(Track track, std::uint64_t last_position) {
  constexpr std::size_t most_impairments = 10'000'000;
  PatternCursor cursor(*track.use.pattern, track.use.end);
  const auto add = [&](std::uint64_t position, std::uint64_t value) {
    if (all_.size() == most_impairments)
      throw RunError("the run had over ten million impaired packets; give the test less to send");
    all_.push_back({tracks_.size(), position, value});
  };
  if (track.use.effect() == Effect::jitter) {
    for (std::uint64_t position = 1; position <= last_position; ++position) {
      if (const std::uint64_t level = cursor.level_at(position); level != 0 && level != own_value)
        add(position, level);
    }
  } else {
    for (; cursor.hit() <= last_position; cursor.advance()) add(cursor.hit(), cursor.value());
  }
  tracks_.push_back(std::move(track));
}

fs::path ImpairedRun::save(const Impairments& some, const fs::path& folder) const {
  create_directories(folder);
  FileNames names;
  std::map<fs::path, fs::path> saved;
  for (const InputDigest& input : rest_.inputs()) {
    if (!rest_.source || input.path != rest_.source->path)
      copy_writable(input.path, folder / (saved[input.path] = names.claim(input.path)));
  }
  Topology topology = rest_;
  for (std::size_t index = 0; index < tracks_.size(); ++index) {
    const Track& track = tracks_[index];
    const auto hits = std::ranges::equal_range(some, index, {}, &Impairment::track);
    if (hits.empty()) continue;
    std::string link = topology.links[track.direction / 2].id().substr(0, 100);
    std::ranges::replace(link, '/', ',');
    PatternUse use = track.use;
    use.name = names.claim(fmt::format("{}.{}.{}.pat", link, side_names[track.direction % 2],
                                       name_of(use.effect(), effect_names)));
    use.pattern = std::make_shared<const Pattern>(pattern_of(track, hits));
    use.end = PatternEnd::stop;
    use.recipe = {};
    use.files = {{folder / use.name, ""}};
    saved[use.files[0].path] = use.name;
    write_file(use.files[0].path, encode_pattern(*use.pattern));
    Shaping& shaping = topology.shaping_at(track.direction);
    (track.rule ? shaping.flows[*track.rule].patterns : shaping.patterns).push_back(std::move(use));
  }
  write_file(folder / "topology.yaml",
             topology_as_yaml_naming(topology, [&](const fs::path& path) { return saved.at(path); }));
  return folder / "topology.yaml";
}

}  // namespace linksmith::shrink
