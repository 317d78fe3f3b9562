// A Descriptor is all that the rest of the program knows about a link key. It drives the command-line flags,
// the topology reader and writer, the schema, the memory budget, recordings, the pipeline and the tests'
// random links.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/units.h"
#include "link/conditions.h"
#include "link/effects/registry.h"

namespace linksmith::pipeline {
struct Arrival;
class FrameAccess;
class Meter;
class Stage;
}  // namespace linksmith::pipeline

namespace linksmith::effects {

// Loads the files that keys name. Both methods throw an InputError for a file that cannot be used.
class Files {
 public:
  virtual std::shared_ptr<const Trace> trace(std::string_view name) = 0;
  // `name` is a built-in distribution, a file, or a table that iproute2 installs. Returns null for "uniform".
  virtual std::shared_ptr<const Distribution> distribution(std::string_view name) = 0;

 protected:
  ~Files() = default;
};

struct Accessors {
  // Throws an InputError without a source location.
  void (*read)(Conditions&, std::string_view, Files&);
  // Text that `read` turns back into the same value.
  std::string (*write)(const Conditions&);
  void (*copy)(Conditions& to, const Conditions& from);
};

// What an effect requires of the pipeline under a given set of keys.
struct Requirements {
  Duration longest_hold{};  // extra time that a frame may wait, beyond delay and jitter
  bool draws = false;
  bool needs_seed = false;  // it makes random decisions that a recording cannot hold
  bool keeps_meta = false;  // some frames need a PacketMeta
  bool holds_back = false;  // packets wait for followers in the HoldStage
  bool reorders = false;    // deadlines may be out of order
  bool drops_queued = false;
  bool has_slots = false;
  bool has_many_queues = false;
  std::size_t queue_memory = 0;  // for DisciplineHost::memory
};

// Stages see a packet in this order.
enum class Step : std::uint8_t { none, lose, duplicate, delay, reorder, damage };

// The smallest unit that can have its own value of a key.
enum class Scope : std::uint8_t { rule, queue, direction };

// Changes frames in place, after the meters and before the queue.
using Editor = void (*)(const Conditions&, std::span<pipeline::Arrival>, pipeline::FrameAccess&);

// A key's entry in the JSON Schema of topologies.
struct Schema {
  std::string_view form;  // one of that schema's definitions, or empty
  std::string_view description;
  std::string_view more;  // a JSON object
};

struct Descriptor {
  std::string_view name;
  std::string_view value_name;  // empty for a switch
  std::string_view help;
  Schema schema;
  Accessors value;
  bool has_parts = false;      // a topology file may give the value as a map
  std::string_view samples{};  // example values that enable the effect, separated by '|'
  Scope scope = Scope::rule;
  // The remaining members are optional.
  Requirements (*requirements)(const Conditions&) = nullptr;
  // Removes the key's randomness, for replaying a recording that holds its decisions.
  void (*remove_randomness)(Conditions&) = nullptr;
  // For a key of a whole LAN that is not to apply on both legs alike. Both start with its value.
  void (*split_over_legs)(Conditions& up, Conditions& down) = nullptr;
  Step step = Step::none;
  std::unique_ptr<pipeline::Stage> (*make_stage)() = nullptr;
  std::unique_ptr<pipeline::Meter> (*make_meter)() = nullptr;
  Editor (*editor)(const Conditions&) = nullptr;  // returns null unless the keys enable the effect
  std::string_view drop_reason{};                 // set if the effect counts its drops under its own reason
  bool spreads = true;  // false if the effect must see all of a queue's frames in one worker

  Change::Key key() const noexcept { return {name, value.copy}; }
  // Empty if the key has its default.
  std::string text_if_set(const Conditions& conditions) const;
  bool is_set(const Conditions& conditions) const { return !text_if_set(conditions).empty(); }
};

// An effect's file defines a Key for each of its keys. Keys are written out in the order of their `place`.
using Key = Registered<Descriptor>;

inline std::span<const Descriptor> all() { return Key::all(); }
std::span<const Descriptor> in_order_of_stages();
// `name` must be the name of a key.
const Descriptor& named(std::string_view name);
// The combined requirements of all effects.
Requirements requirements_of(const Conditions& keys);

// Helpers for defining descriptors.

template <auto... Members>
void copy_members(Conditions& to, const Conditions& from) {
  ((to.*Members = from.*Members), ...);
}

template <auto Member>
void reset(Conditions& keys) {
  keys.*Member = {};
}

template <class Base, class Made>
std::unique_ptr<Base> make() {
  return std::make_unique<Made>();
}

inline constexpr auto write_plainly = [](const auto& value) { return to_text(value); };
inline constexpr auto write_switch = [](bool value) { return std::string(value ? "true" : "false"); };

// Accessors for a key that is one member of Conditions. `Read` parses the text, and `Write` formats the
// member.
template <auto Member, auto Read, auto Write = write_plainly>
inline constexpr Accessors member{
    [](Conditions& c, std::string_view text, Files&) { c.*Member = Read(text); },
    [](const Conditions& c) { return Write(c.*Member); }, copy_members<Member>};

// Accessors for a key that keeps a `Settings` in PrivateSettings.
template <class Settings, auto Read, auto Write>
inline constexpr Accessors own{
    [](Conditions& c, std::string_view text, Files&) { c.own.set<Settings>(Read(text)); },
    [](const Conditions& c) { return Write(c.own.get<Settings>()); },
    [](Conditions& to, const Conditions& from) { to.own.set(from.own.get<Settings>()); }};

inline constexpr std::string_view end_to_end_mark = " end-to-end";

// Accessors for a value that may end in `end_to_end_mark`. The member `Marked` records whether it does.
template <auto Member, auto Marked, auto Read>
inline constexpr Accessors markable{
    [](Conditions& c, std::string_view text, Files&) {
      c.*Marked = text.ends_with(end_to_end_mark);
      c.*Member = Read(text.substr(0, text.size() - (c.*Marked ? end_to_end_mark.size() : 0)));
    },
    [](const Conditions& c) { return to_text(c.*Member) + std::string(c.*Marked ? end_to_end_mark : ""); },
    copy_members<Member, Marked>};

}  // namespace linksmith::effects
