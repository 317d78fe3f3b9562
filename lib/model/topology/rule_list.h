// Checks and edits the nested rules of a direction. A rule is given by its number, and 0 stands for the link.
#pragma once

#include <string>
#include <vector>

#include "link/shaping.h"

namespace linksmith::inline topology {

// Rules and patterns have 16-bit numbers, and a recording needs room to add some.
inline constexpr std::size_t most_rules = 2000;
inline constexpr std::size_t most_patterns = 30000;
inline constexpr std::size_t most_rule_levels = 8;

[[noreturn]] void refuse_too_many_rules(const Place& place);
// These two throw an InputError with the place of the rule at fault. The first is for the list as a whole,
// and the second for the keys of each rule, with those that events and triggers set.
void check_rule_list(const Shaping& shaping, const Place& place);
void check_rule_keys(const FlowRule& rule, const Place& place);

// 0 if there is none with this full name.
std::size_t find_rule(const Shaping& shaping, std::string_view name);
// The numbers of the rules that are directly in `parent`.
std::vector<std::size_t> children_of(const Shaping& shaping, std::size_t parent);
// Each rule's keys with those that it inherits, after the link's own.
std::vector<Conditions> keys_of_rules(const Shaping& shaping);

// Removes the rule with all that are nested in it.
void erase_rule(Shaping& shaping, std::size_t number);
// Copies rule `number` of `from`, with its nested rules, into `parent`. It goes before the rule `before` or,
// if that is 0, at the end but ahead of a rule that takes every packet. Returns its number.
std::size_t insert_rule(Shaping& shaping, std::size_t parent, const Shaping& from, std::size_t number,
                        std::size_t before = 0);

}  // namespace linksmith::inline topology
