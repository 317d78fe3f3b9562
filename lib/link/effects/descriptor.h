// All that the rest of the program knows of a link's key. The flags, the reader and the writer of topologies,
// the schema, the memory budget, recordings, the pipeline and the tests' random links go by these.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/units.h"
#include "link/conditions.h"
#include "link/effects/registry.h"

namespace linksmith::pipeline {
class Meter;
class Stage;
}  // namespace linksmith::pipeline

namespace linksmith::effects {

// The files that keys name. Both throw an InputError for one that cannot be used.
class Files {
 public:
  virtual std::shared_ptr<const Trace> trace(std::string_view name) = 0;
  // A computed one, a file, or one of the tables that iproute2 installs. Null for "uniform".
  virtual std::shared_ptr<const Distribution> distribution(std::string_view name) = 0;

 protected:
  ~Files() = default;
};

struct Accessors {
  // Throws an InputError without a place.
  void (*read)(Conditions&, std::string_view, Files&);
  // Text that `read` turns back into the same value.
  std::string (*write)(const Conditions&);
  void (*copy)(Conditions& to, const Conditions& from);
};

// What an effect asks of the pipeline while some keys hold.
struct Demands {
  Duration longest_hold{};  // beyond the delay and the jitter
  bool draws = false;
  bool keeps_meta = false;  // beside some of its frames
  bool holds_back = false;  // packets, for their followers
  bool reorders = false;    // deadlines
  bool drops_queued = false;
  bool has_slots = false;
};

// Stages see a packet in this order.
enum class Step : std::uint8_t { none, lose, duplicate, delay, reorder, damage };

// The narrowest thing that can have a value of its own.
enum class Scope : std::uint8_t { rule, queue, direction };

// Its entry in the JSON Schema of topologies.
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
  bool has_parts = false;      // a file may give it as a map
  std::string_view samples{};  // values that turn it on, parted by '|'
  Scope scope = Scope::rule;
  // The rest may be null.
  Demands (*demands)(const Conditions&) = nullptr;
  // Takes the chance out of it, for a recording that has its decisions.
  void (*make_certain)(Conditions&) = nullptr;
  Step step = Step::none;
  std::unique_ptr<pipeline::Stage> (*make_stage)() = nullptr;
  std::unique_ptr<pipeline::Meter> (*make_meter)() = nullptr;
  std::string_view drop_reason{};  // if it has one of its own

  Change::Key key() const noexcept { return {name, value.copy}; }
  // Empty if the key has its default.
  std::string text_if_set(const Conditions& conditions) const;
  bool is_set(const Conditions& conditions) const { return !text_if_set(conditions).empty(); }
};

// An effect's file defines one for each of its keys. Files are written in the order of their places.
using Key = Registered<Descriptor>;

inline std::span<const Descriptor> all() { return Key::all(); }
std::span<const Descriptor> in_order_of_stages();
// There must be one of that name.
const Descriptor& named(std::string_view name);
// Of all effects together.
Demands demands_of(const Conditions& keys);

// For descriptors.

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

// For a key that is one member. `Read` takes the text, and `Write` the member.
template <auto Member, auto Read, auto Write = write_plainly>
inline constexpr Accessors member{
    [](Conditions& c, std::string_view text, Files&) { c.*Member = Read(text); },
    [](const Conditions& c) { return Write(c.*Member); }, copy_members<Member>};

// The same for a key whose settings are a type of its own.
template <class Settings, auto Read, auto Write>
inline constexpr Accessors own{
    [](Conditions& c, std::string_view text, Files&) { c.own.set<Settings>(Read(text)); },
    [](const Conditions& c) { return Write(c.own.get<Settings>()); },
    [](Conditions& to, const Conditions& from) { to.own.set(from.own.get<Settings>()); }};

inline constexpr std::string_view end_to_end_mark = " end-to-end";

// The same for a value that may end in that mark, which the member `Marked` holds.
template <auto Member, auto Marked, auto Read>
inline constexpr Accessors markable{
    [](Conditions& c, std::string_view text, Files&) {
      c.*Marked = text.ends_with(end_to_end_mark);
      c.*Member = Read(text.substr(0, text.size() - (c.*Marked ? end_to_end_mark.size() : 0)));
    },
    [](const Conditions& c) { return to_text(c.*Member) + std::string(c.*Marked ? end_to_end_mark : ""); },
    copy_members<Member, Marked>};

}  // namespace linksmith::effects
