#include "link/effects/aqm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "link/effects/descriptor.h"

namespace linksmith::effects {

Aqm read_aqm(std::string_view text) {
  if (is_none(text) || lowered(trimmed(text)) == "droptail" || lowered(trimmed(text)) == "drop-tail")
    return {};
  std::vector<std::string_view> names{"droptail"};
  for (const DisciplineKind& kind : disciplines()) names.push_back(kind.name);
  const std::vector<std::string> words = split_words(lowered(text));
  const auto is_aqm = [&](const std::string& word) {
    return std::ranges::count(names, word.substr(0, word.find_first_of("=,"))) != 0 ||
           word.starts_with("gred") || word.starts_with("gentle");
  };
  if (!words.empty() && std::ranges::none_of(words, is_aqm) &&
      (!nearest_word(words.front(), names) || words.front().starts_with("fq")))
    throw InputError(fmt::format("'{}' is not an AQM that linksmith has; it has {}", words.front(),
                                 fmt::join(names, ", ")));
  std::vector<std::string_view> switches(names.begin() + 1, names.end());
  switches.insert(switches.end(), {"gred", "gentle"});
  const ParameterList parameters(
      text, {"target", "interval", "burst", "alpha", "beta", "min", "max", "probability", "weight"},
      switches);
  const bool is_gentle = parameters.has("gentle-red") || parameters.has("gred") || parameters.has("gentle");
  const auto named = std::ranges::find_if(disciplines(), [&](const DisciplineKind& kind) {
    return is_gentle ? kind.name == "gentle-red" : parameters.has(kind.name);
  });
  if (named == disciplines().end())
    throw InputError(fmt::format("name the AQM: {} or {}",
                                 fmt::join(names.begin() + 1, names.end() - 1, ", "), names.back()));
  Aqm aqm{&*named};
  aqm.discipline->read(parameters, aqm);
  return aqm;
}

const Key aqm_key(
    70, {.name = "aqm",
         .value_name = "AQM",
         .help = R"(a queue discipline, such as red, pie or "codel target 5ms")",
         .schema = {"parts", "A queue discipline, with its settings.",
                    R"({"examples": ["pie", {"type": "codel", "target": "5ms"}]})"},
         .value = member<&Conditions::aqm, read_aqm,
                         [](const Aqm& aqm) {
                           return aqm.discipline == nullptr
                                      ? std::string("none")
                                      : std::string(aqm.discipline->name) + aqm.discipline->write(aqm);
                         }>,
         .has_parts = true,
         .scope = Scope::queue,
         .requirements =
             [](const Conditions& keys) {
               return Requirements{
                   .draws = keys.aqm.draws(),
                   .drops_queued = keys.aqm.discipline != nullptr && keys.aqm.discipline->drops_queued};
             },
         .remove_randomness = [](Conditions& keys) { keys.aqm = keys.aqm.draws() ? Aqm{} : keys.aqm; },
         .spreads = false});

}  // namespace linksmith::effects
