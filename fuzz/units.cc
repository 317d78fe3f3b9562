// Quantities as people, tc and NS write them, and the value of each link key.
#include "core/units.h"

#include "core/parameter_list.h"
#include "core/ranges.h"
#include "link/packet/ip_address.h"
#include "model/emulab/ns_units.h"
#include "model/pattern_files/clock_time.h"
#include "model/tc/tc_units.h"
#include "model/topology/keys.h"
#include "target.h"

namespace linksmith {

void try_input(const std::string& input) {
  const auto exactly = [&](auto... parsers) {
    const auto one = [&](auto parse) {
      const auto value = unless_refused([&] { return parse(input); });
      promise(!value || parse(to_text(*value)) == *value, "a quantity reads back exactly");
    };
    (one(parsers), ...);
  };
  exactly(parse_link_rate, parse_rate, parse_duration, parse_probability, parse_prefix);
  const auto each = [&](auto... parsers) { (unless_refused([&] { return parsers(input); }), ...); };
  each(parse_bytes, parse_count, parse_switch, parse_number, parse_ranges, read_cores,
       [](const std::string& cell) { return ClockReader(DateOrder::day_first).read(cell); });
  each(tc_percent, tc_time, tc_slot_time, tc_rate, tc_size, ns_rate, ns_delay, ns_time, ns_loss, ns_netmask);
  const auto words = unless_refused([&] { return split_words(input); });
  promise(!words || split_words(join_words(*words)) == *words, "words read back exactly");

  KeyFiles files(".");
  for (const effects::Descriptor& key : effects::all()) {
    const auto read = [&](const std::string& text) {
      Conditions conditions;
      if (text != key.value.write(conditions)) key.value.read(conditions, text, files);
      return conditions;
    };
    read_back(input, read, key.value.write);
  }
}

}  // namespace linksmith
