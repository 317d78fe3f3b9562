#include "link/effects/aqm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "link/effects/descriptor.h"

namespace linksmith::effects {

namespace {

ParameterList::Names words_in(std::string_view text) {
  ParameterList::Names words;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size())))
    words.push_back(text.substr(0, end = std::min(text.find(' '), text.size())));
  return words;
}

// The discipline's name may stand anywhere among its parameters.
const DisciplineKind& discipline_in(const std::vector<std::string>& words) {
  std::vector<std::string_view> names{"droptail"};
  const DisciplineKind* found = nullptr;
  for (const DisciplineKind& kind : disciplines()) {
    names.push_back(kind.name);
    const auto is_its_name = [&](const std::string& word) {
      const std::string name = word.substr(0, word.find_first_of("=,"));
      return name == kind.name || (kind.name == "gentle-red" && (name == "gred" || name == "gentle"));
    };
    if (std::ranges::any_of(words, is_its_name) && (found == nullptr || kind.name == "gentle-red"))
      found = &kind;
  }
  if (found != nullptr) return *found;
  const std::string first = words.empty() ? "" : words.front();
  if (const std::optional<std::string_view> nearest = nearest_word(first, names);
      nearest && first != "fq_pie")
    throw InputError(fmt::format("'{}' is not understood in '{}'; the nearest word is '{}'", first,
                                 fmt::join(words, " "), *nearest));
  throw InputError(
      fmt::format("'{}' is not an AQM that linksmith has; it has {}", first, fmt::join(names, ", ")));
}

}  // namespace

Aqm read_aqm(std::string_view text) {
  if (is_none(text) || lowered(trimmed(text)) == "droptail" || lowered(trimmed(text)) == "drop-tail")
    return {};
  const DisciplineKind& kind = discipline_in(split_words(lowered(text)));
  ParameterList::Names own = words_in(kind.parameters);
  ParameterList::Names switches = words_in(kind.switches);
  switches.push_back(kind.name);
  // The others' words are known too, for a better message.
  ParameterList::Names names = own;
  own.insert(own.end(), switches.begin(), switches.end());
  for (const DisciplineKind& other : disciplines()) {
    std::ranges::copy(words_in(other.parameters), std::back_inserter(names));
    std::ranges::copy(words_in(other.switches), std::back_inserter(switches));
    switches.push_back(other.name);
  }
  const ParameterList parameters(text, names, switches);
  parameters.allow_only(own, kind.name);
  Aqm aqm{&kind};
  kind.read(parameters, aqm);
  return aqm;
}

std::uint64_t read_packet_limit(std::string_view text) {
  const QueueSize size = read_queue(text);
  require_range(size.unit == QueueSize::Unit::packets && size.amount != 0, text,
                "it is a number of packets, from 1");
  return size.amount;
}

std::uint64_t read_memory_limit(std::string_view text) {
  // As tc writes it, "32Mb" is 32 MiB.
  std::string size = trimmed(text);
  if (size.ends_with('b')) size.back() = 'B';
  if (text.ends_with('b') && size.size() > 2 &&
      std::string_view("kKmMgG").find(size.end()[-2]) != std::string::npos)
    size.replace(size.size() - 2, 1, {static_cast<char>(std::toupper(size.end()[-2])), 'i'});
  return read_size(size, 1, 2 * gibibyte, "it runs from 1B to 2GiB");
}

QueueSize read_threshold(std::string_view text) {
  const QueueSize size = read_queue(text);
  require_range(size.unit != QueueSize::Unit::thousandths_of_bdp, text, "it is in packets, bytes or time");
  return size;
}

std::optional<bool> one_of_two(const ParameterList& parameters, std::string_view first,
                               std::string_view second) {
  const std::optional<bool> one = parameters.switch_of(first);
  const std::optional<bool> other = parameters.switch_of(second);
  if (one && one == other) throw InputError(fmt::format("give '{}' or '{}', not both", first, second));
  return one || !other ? one : !*other;
}

const Key aqm_key(
    70, {.name = "aqm",
         .value_name = "AQM",
         .help = R"(a queue discipline, such as red, fq_codel, dualpi2 or "codel target 5ms")",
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
                   .needs_seed = keys.aqm.is("dualpi2"),
                   .drops_queued = keys.aqm.discipline != nullptr && keys.aqm.discipline->drops_queued,
                   .has_many_queues = keys.aqm.has_many_queues(),
                   .queue_memory = keys.aqm.has_many_queues() ? keys.aqm.discipline->memory(keys.aqm) : 0};
             },
         .remove_randomness = [](Conditions& keys) { keys.aqm = keys.aqm.draws() ? Aqm{} : keys.aqm; },
         .spreads = false});

}  // namespace linksmith::effects
